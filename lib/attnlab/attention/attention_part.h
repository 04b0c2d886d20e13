#pragma once

#include <attnlab/layers/layer.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace attnlab {

/// Numbers that a PairFormula reads by name.
struct PairOperand {
  enum class Per : uint8_t {
    site,   ///< Its tensor is [size].
    head,   ///< [heads, size]
    query,  ///< [queries, heads * size]
    token,  ///< Internal: two tensors, the queries' and the keys', read as name[i] and name[j].
  };
  std::string name;
  Per per = Per::site;
  bool table = false;  ///< It is read as name[index]. If not, its size is 1.
};

/// What a part does to each (query, key) pair, in the language of `attention.formula`. Each text is
/// optional.
struct PairFormula {
  std::string visible = {};  ///< Whether a key may be seen.
  std::string score = {};    ///< The new score, from the score so far, z.
  std::string weights = {};  ///< In place of the normalizer.
  std::string factor = {};   ///< What the weights are then multiplied by.
  std::map<std::string, double> constants = {};
  std::vector<PairOperand> operands = {};

  /// Internal: named formulas, which the others may read.
  std::map<std::string, std::string> definitions = {};

  /// Internal: the next query's `carried`, from the weight `a`. With it, `weights` may read
  /// `carried`, which starts at 0, and `noise`.
  std::string carry = {};

  /// Internal: the entry of its first operand that a pair's weight is summed under.
  std::string collect = {};
};

/// One call's queries, as packed rows. They may be bfloat16.
struct QueryRows {
  Tensor inputs;             ///< [queries, width]: the rows that attend.
  Tensor projected;          ///< [queries, heads * width], if the traits read the queries.
  Tensor prepared;           ///< The same, after the score's `prepare_queries`.
  int64_t longest_keys = 0;  ///< No position in self-attention is as large.
  Tensor key_numbers = {};   ///< Internal: Memory::numbers.
};

/// What scores, windows, normalizers and positions may all do.
class AttentionPart : public Layer {
 public:
  /// With a formula, a part runs inside the fused op, which also differentiates it; its other
  /// methods serve the plain path. A run checks that the two agree. It is asked for once.
  virtual std::optional<PairFormula> pair_formula() const { return std::nullopt; }

  /// A tensor for each of that formula's operands.
  virtual std::vector<Tensor> pair_operands(const QueryRows& /*rows*/) { return {}; }

  /// Changes the heads' weighted sums, [queries, heads * width], before the output projection.
  /// `inputs` are the rows that attend. Both are float32, if the traits say `changes_output`;
  /// otherwise it is not called.
  virtual Tensor before_output(const Tensor& sums, const Tensor& /*inputs*/) { return sums; }
};

}  // namespace attnlab
