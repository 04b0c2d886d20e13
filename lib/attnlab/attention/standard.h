#pragma once

#include <attnlab/attention/distances.h>
#include <attnlab/attention/normalizer.h>
#include <attnlab/attention/sites.h>
#include <attnlab/attention/window.h>

#include <cstdint>
#include <memory>
#include <optional>

// `attention.type: standard`, which is put together from a score, a window, a normalizer and
// positions.
namespace attnlab {

inline constexpr const char* kStandardType = "standard";

/// A part as a config chose it. For `none`, `make` is empty and it reads nothing.
template <typename Base>
struct Chosen {
  Traits traits{.reads_queries = false, .reads_keys = false};
  Make<Base> make = {};
};

struct StandardSettings {
  AttentionShape shape;
  int64_t heads = 1;
  int64_t kv_heads = 1;
  bool projections = true;
  Bias bias = Bias::yes;
  int64_t query_width = 1;  ///< Of one head, like the next two; 1 for a side that nothing reads.
  int64_t key_width = 1;
  int64_t value_width = 1;
  double dropout = 0;
  Chosen<Score> score = {};
  Chosen<Window> window = {};
  Chosen<Distances> positions = {};
  Make<Normalizer> normalizer = {};

  bool heads_read_queries() const {
    return score.traits.reads_queries || positions.traits.reads_queries;
  }
};

std::shared_ptr<Attention> make_standard_attention(const StandardSettings& settings);

/// Empty for `score: none`. With `shares_window`, a window that has no meaning at this site is not
/// refused but passed over, since it comes from `model.attention` and another site takes it.
std::optional<AttentionSettings> read_standard_attention(config::Section site,
                                                         const AttentionShape& shape,
                                                         bool shares_window);

}  // namespace attnlab
