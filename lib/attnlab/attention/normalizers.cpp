// The built-in normalizers.
#include <ATen/ATen.h>
#include <attnlab/attention/normalizer.h>
#include <attnlab/ops/normalizers.h>

#include <limits>

namespace attnlab {

Parts<Normalizer, ScoreShape>& normalizers() {
  static Parts<Normalizer, ScoreShape> registry;
  return registry;
}

namespace {

struct Softmax : Normalizer {
  explicit Softmax(const ScoreShape& /*shape*/) {}

  Tensor normalize(const Tensor& scores) override { return scores.softmax(-1); }
  bool fused() const override { return true; }
};

/// Martins and Astudillo (2016).
struct Sparsemax : Normalizer {
  explicit Sparsemax(const ScoreShape& /*shape*/) {}

  Tensor normalize(const Tensor& scores) override { return ops::sparsemax(scores); }
  std::optional<PairFormula> pair_formula() const override { return {{.weights = "sparsemax(z)"}}; }
};

/// Peters et al. (2019).
struct Entmax15 : Normalizer {
  explicit Entmax15(const ScoreShape& /*shape*/) {}

  Tensor normalize(const Tensor& scores) override { return ops::entmax15(scores); }
  std::optional<PairFormula> pair_formula() const override { return {{.weights = "entmax15(z)"}}; }
};

/// Correia et al. (2019): each head learns its alpha = 1 + sigmoid(r), held at 1.01 or more.
class LearnedEntmax : public Normalizer {
 public:
  explicit LearnedEntmax(const ScoreShape& shape)
      : r_(add_parameter("alpha_logit", {shape.heads}, FirstValue{.deviation = 1})) {}

  Tensor normalize(const Tensor& scores) override {
    return ops::entmax(scores, (1 + r_.sigmoid()).clamp_min(1.01).view({-1, 1, 1}));
  }

  std::optional<PairFormula> pair_formula() const override {
    return {{.weights = "entmax(z, 1 + sigmoid(r))", .operands = {{"r", PairOperand::Per::head}}}};
  }
  std::vector<Tensor> pair_operands(const QueryRows& /*rows*/) override { return {r_}; }

 private:
  Tensor r_;
};

/// Zhao et al. (2019): a softmax over the k highest scores, and those that tie with them.
class TopK : public Normalizer {
 public:
  static int64_t read(config::Section attention, const ScoreShape& /*shape*/) {
    return attention.integer("k", 8, config::between(2, 1e6), "How many keys topk keeps");
  }

  TopK(const ScoreShape& /*shape*/, int64_t k) : k_(k) {}

  Tensor normalize(const Tensor& scores) override {
    const Tensor below = scores < ops::kth_largest(scores, k_);
    return scores.masked_fill(below, -std::numeric_limits<double>::infinity()).softmax(-1);
  }

  std::optional<PairFormula> pair_formula() const override {
    return {{.weights = "softmax(where(z < kth_largest(z, k), -inf, z))",
             .constants = {{"k", static_cast<double>(k_)}}}};
  }

 private:
  int64_t k_;
};

[[maybe_unused]] const bool normalizers_registered =
    normalizers().add_type<Softmax>("softmax") && normalizers().add_type<Sparsemax>("sparsemax") &&
    normalizers().add_type<Entmax15>("entmax15") && normalizers().add_alias("entmax", "entmax15") &&
    normalizers().add_alias("1.5-entmax", "entmax15") &&
    normalizers().add_type<LearnedEntmax>("entmax_learned") && normalizers().add_type<TopK>("topk");

}  // namespace
}  // namespace attnlab
