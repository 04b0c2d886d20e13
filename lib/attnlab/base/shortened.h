#pragma once

#include <attnlab/base/counted.h>

#include <string>
#include <string_view>
#include <vector>

namespace attnlab {

/// "a, b and 3 others": the first `most` words, and a count of the rest if that is over 1.
inline std::string shortened(std::vector<std::string> words, size_t most, std::string_view rest) {
  if (const size_t count = words.size(); count > most + 1) {
    words.resize(most);
    words.push_back(counted(count - most, rest));
  }
  return listed(words);
}

}  // namespace attnlab
