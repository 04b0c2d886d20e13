#pragma once

#include <attnlab/attention/standard.h>
#include <attnlab/attention/written_formula.h>
#include <attnlab/formula/program.h>
#include <attnlab/ops/groups.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// What the standard attention does between its projections: compare -> modify -> normalize -> mix.
namespace attnlab {

/// One of an attention's parts, as both paths see it.
struct Stage {
  std::string label;  ///< Such as `the score "distance" in the encoder's attention, layer 2`.
  AttentionPart* part = nullptr;
  Traits traits = {};
  std::optional<PairFormula> words = {};

  /// Runs some of the part's own code. An error of LibTorch's then names the part.
  template <typename Call>
  auto run(const Call& call) const {
    try {
      return call();
    } catch (const c10::Error& error) {
      fail(error.what_without_backtrace());
    }
  }

  /// `result`, if it broadcasts to `shape`.
  Tensor fitted(const Tensor& result, const char* method, at::IntArrayRef shape) const;

  /// The part's operands, checked.
  std::vector<Tensor> operands(const QueryRows& rows, int64_t heads) const;

  [[noreturn]] void fail(const std::string& cause) const;
};

struct Stages {
  /// Those that there are, in the order in which they act.
  std::vector<const Stage*> all() const;

  const StandardSettings& settings;
  Score* score = nullptr;
  Window* window = nullptr;
  Distances* positions = nullptr;
  Normalizer* normalizer = nullptr;
  WrittenFormula* written = nullptr;
  Stage of_score = {}, of_window = {}, of_positions = {}, of_normalizer = {}, of_written = {};

  /// Talking heads: [heads, heads] each, or undefined.
  Tensor score_mixing = {}, weight_mixing = {};
};

struct StageCall {
  ops::Pairing pairing;  ///< Queries for each hypothesis; keys for each, or for each sentence.
  QueryRows rows;
  const Memory& memory;
  State& state;
  double dropout = 0;
  bool training = false;
  bool packs_weights = false;  ///< Wanted weights are [queries, heads, keys].
};

struct Mixed {
  Tensor sums;          ///< [queries, heads * width]
  Tensor weights = {};  ///< [hypotheses, heads, queries, keys], if the state wants them.
  uint32_t failed_checks = 0;
};

/// The plain formula, in ATen, on tensors that are padded in groups of like length. It serves GPUs,
/// double, and parts that have no fused form.
class PaddedStages {
 public:
  explicit PaddedStages(const Stages& stages);

  /// With `only_shifts`, the parts give just their shifts, and LibTorch's attention does the rest.
  Mixed run(const StageCall& call, bool only_shifts) const;

  /// Only the first stage: each group's [members, heads, queries, keys].
  std::vector<Tensor> compare(const StageCall& call, std::span<const ops::Group> groups) const;

 private:
  class Call;

  /// Programs for what has no method of its own: a written formula, and a score's weights.
  std::optional<formula::Program> visible_, score_, weights_;
  const Stage* weighing_ = nullptr;  ///< Whose `weights_` it is.
  const Stages& stages_;
};

/// The same as one fused op, whose program is all the parts' formulas in a row.
class FusedStages {
 public:
  explicit FusedStages(const Stages& stages);

  /// Whether every part has a fused form.
  bool is_whole() const { return weighs_ && compares_; }

  /// Whether the score has one, and so may be given bfloat16.
  bool compares() const { return compares_; }

  int64_t window_radius() const;

  /// How far a query can see from its own position, or else from its window's centre.
  formula::Reach reach() const;

  /// Whether the weights are a softmax of scaled products plus numbers that do not depend on them,
  /// as under ALiBi, T5's buckets and fixed windows.
  bool only_shifts_products() const;

  /// Empty where the op cannot run. A score that has no fused form is computed by `padded`.
  std::optional<Mixed> run(const StageCall& call, const PaddedStages& padded) const;

 private:
  const Stages& stages_;
  bool compares_;
  bool weighs_;  ///< Whether all that follows the score has a fused form.
  std::shared_ptr<const formula::Program> program_;  ///< Null for ordinary attention.
};

}  // namespace attnlab
