#pragma once

#include <attnlab/attention/attention.h>

#include <cstdint>
#include <optional>
#include <vector>

// `model.attention`: a layer's section overrides its site's, which overrides the general one.
namespace attnlab {

struct AttentionSettings {
  Make<Attention> make;
  int64_t width = 0;          ///< Of the context.
  bool reads_queries = true;  ///< If not, only their layout matters.
  bool mixes_values = false;  ///< It has a value residual.
};

/// One site's section. Empty for `score: none`, which only an RNN may choose.
std::optional<AttentionSettings> read_attention_settings(const config::Section& site,
                                                         const AttentionShape& shape);

/// A site's section, with `attention` behind it.
config::Section site_section(const config::Section& attention, Site site);

/// Each layer's attention, from the lowest.
struct LayeredAttentions {
  std::vector<AttentionSettings> encoder, decoder, source;
};

LayeredAttentions read_layered_attentions(const config::Section& attention, int64_t width,
                                          int64_t encoder_layers, int64_t decoder_layers);

}  // namespace attnlab
