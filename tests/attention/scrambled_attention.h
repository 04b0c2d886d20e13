#pragma once

#include <attnlab/attention/sites.h>
#include <support/config_text.h>
#include <support/modules.h>

#include <memory>
#include <string>

namespace attnlab::testing {

inline std::shared_ptr<Attention> scrambled_attention(const std::string& yaml,
                                                      const AttentionShape& shape) {
  const auto read = [&](const config::Section& site) {
    return read_attention_settings(site, shape).value();
  };
  std::shared_ptr<Attention> attention = from_text(yaml, read).make();
  scramble(*attention);
  return attention;
}

}  // namespace attnlab::testing
