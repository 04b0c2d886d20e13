#pragma once

#include <attnlab/attention/attention_part.h>
#include <attnlab/attention/part.h>
#include <attnlab/layers/linear.h>
#include <attnlab/ops/attention.h>

#include <cstdint>
#include <optional>

namespace attnlab {

struct ScoreShape {
  Site site = Site::source;
  int64_t heads = 1;
  int64_t query = 0;  ///< One head's width.
  int64_t key = 0;    ///< One head's width.
  int64_t layer = 1;  ///< As in AttentionShape.
  int64_t layers = 1;
};

/// What a score may know besides queries and keys. Positions and lengths broadcast against the
/// scores, [batch, heads, queries, keys]. Positions count from 0, in the sentence's own word order.
struct ScoreContext {
  Tensor query_positions;  ///< [1, 1, queries, 1]
  Tensor key_positions;    ///< [1, 1, 1, keys]
  Tensor key_lengths;      ///< [batch, 1, 1, 1]
  Tensor state = {};       ///< What `next_state` last returned; undefined at the first query.
  Tensor visible = {};     ///< [batch, 1, queries, keys]: false for padding and for the future.
  Tensor inputs = {};      ///< [batch, queries, width]: the rows that attend, if traits read them.
};

/// How well a query matches a key. Unless it has a fused form, it sees only float32 (or double).
/// It may be called from several threads at once, so it must not change its members.
class Score : public AttentionPart {
 public:
  /// Work that depends on one side alone, and is done once for each token:
  /// [tokens, heads, width] -> [tokens, heads, any width].
  virtual Tensor prepare_keys(const Tensor& keys) { return keys; }
  virtual Tensor prepare_queries(const Tensor& queries) { return queries; }

  /// [batch, heads, queries, width] x [batch, heads, keys, width] -> [batch, heads, queries, keys]
  /// Padding and the future are masked afterwards. A score of minus infinity hides a key too.
  virtual Tensor compare(const Tensor& queries, const Tensor& keys, ScoreContext& context) = 0;

  /// A score whose traits say `has_state` gets one query at a time. After each, it is shown that
  /// query's weights, [batch, heads, 1, keys], and returns the next query's state, [batch, ...].
  virtual Tensor next_state(const Tensor& /*weights*/, const ScoreContext& context) {
    return context.state;
  }

  /// The fused op that equals `compare`, if there is one. A run checks that the two agree.
  virtual std::optional<ops::FusedScore> fused() const { return std::nullopt; }
};

/// The values of `attention.score`.
Parts<Score, ScoreShape>& scores();

}  // namespace attnlab
