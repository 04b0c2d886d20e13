// Scores, a window, a normalizer and positions, as a user of release 0.1.0 could write them.
// Never change this file: every later release must compile it and give the stored results.
#include <attnlab/attention/distances.h>
#include <attnlab/attention/normalizer.h>
#include <attnlab/attention/score.h>
#include <attnlab/attention/window.h>

#include <cmath>
#include <limits>

namespace {

using namespace attnlab;

/// A bilinear score that favours the middle of the sentence, and hides the keys past a limit.
class CentredScore : public Score {
 public:
  struct Settings {
    double pull;
    std::optional<int64_t> reach;
  };

  static Settings read(config::Section attention, const ScoreShape& shape) {
    attention.require(shape.heads <= 64, "heads", "old_centred takes at most 64 heads");
    return {shape.site == Site::decoder
                ? 0
                : attention.number("pull", 1, config::at_least(0), "The middle's advantage"),
            attention.optional_integer("reach", config::at_least(1), "Keys that can be seen")};
  }

  CentredScore(const ScoreShape& shape, const Settings& settings)
      : settings_(settings),
        project_(register_module("project",
                                 make_head_linear(shape.heads, shape.query, shape.key, Bias::yes))),
        gain_(add_parameter("gain", {shape.heads, 1, 1}, Role::gain)) {}

  Tensor prepare_queries(const Tensor& queries) override { return project_->forward(queries); }
  Tensor prepare_keys(const Tensor& keys) override { return keys.tanh(); }

  Tensor compare(const Tensor& queries, const Tensor& keys, ScoreContext& context) override {
    const Tensor place = context.key_positions.to(keys.scalar_type()) / context.key_lengths;
    const Tensor matches =
        gain_ * queries.matmul(keys.transpose(-2, -1)) - settings_.pull * (place - 0.5).abs();
    if (!settings_.reach) return matches;
    return matches.masked_fill(context.key_positions >= *settings_.reach,
                               -std::numeric_limits<double>::infinity());
  }

 private:
  Settings settings_;
  std::shared_ptr<HeadLinear> project_;
  Tensor gain_;
};

/// A dot product or an additive score, each with its fused form.
class QuickScore : public Score {
 public:
  enum class Form : uint8_t { product, sum };

  static Form read(config::Section attention, const ScoreShape& shape) {
    attention.require(shape.query == shape.key, "score", "old_quick needs equal widths");
    return attention.choice("form", Form::product, {{"product", Form::product}, {"sum", Form::sum}},
                            "How a query meets a key");
  }

  QuickScore(const ScoreShape& shape, Form form) {
    if (form == Form::product) return;
    vector_ = add_parameter("vector", {shape.heads, shape.query}, Role::score_vector);
  }

  Tensor compare(const Tensor& queries, const Tensor& keys, ScoreContext& /*context*/) override {
    if (!vector_.defined()) return scale * queries.matmul(keys.transpose(-2, -1));
    const Tensor hidden = (queries.unsqueeze(3) + keys.unsqueeze(2)).tanh();
    return scale * (hidden * vector_.view({vector_.size(0), 1, 1, -1})).sum(-1);
  }

  std::optional<ops::FusedScore> fused() const override {
    return ops::FusedScore{.scale = scale, .additive = vector_};
  }

 private:
  static constexpr double scale = 0.7;
  Tensor vector_;
};

/// A key tires of being looked at, and recovers.
class TiringScore : public Score {
 public:
  static constexpr Traits traits{.has_state = true};

  static double read(config::Section attention, const ScoreShape& /*shape*/) {
    return attention.number("memory", 0.5, config::fraction, "What a step keeps of the fatigue");
  }

  TiringScore(const ScoreShape& /*shape*/, double memory) : memory_(memory) {}

  Tensor compare(const Tensor& queries, const Tensor& keys, ScoreContext& context) override {
    const Tensor matches = queries.matmul(keys.transpose(-2, -1));
    return context.state.defined() ? matches - 2 * context.state : matches;
  }

  Tensor next_state(const Tensor& weights, const ScoreContext& context) override {
    return context.state.defined() ? memory_ * context.state + weights : weights;
  }

 private:
  double memory_;
};

/// Keys near the mirror image of the query's position, scaled by a gate that the query sets.
class MirrorWindow : public Window {
 public:
  static constexpr Traits traits{.scope = Scope::source};

  static int64_t read(config::Section attention, const WindowShape& /*shape*/) {
    return attention.integer("span", 2, config::between(1, 100), "Keys on each side");
  }

  MirrorWindow(const WindowShape& shape, int64_t span)
      : span_(span),
        gate_(register_module("gate", make_linear(shape.query, shape.heads, Bias::yes))) {}

  Focus focus(const Tensor& queries, const ScoreContext& context) override {
    const Tensor centre = context.key_lengths - 2 - context.query_positions;
    const Tensor gate = gate_->forward(queries).to(queries.scalar_type()).sigmoid();
    return {.visible = (context.key_positions - centre).abs() <= span_,
            .factors = gate.transpose(1, 2).unsqueeze(3)};
  }

 private:
  int64_t span_;
  std::shared_ptr<Linear> gate_;
};

/// Softmax, squared and divided by its sum.
class SquaredNormalizer : public Normalizer {
 public:
  explicit SquaredNormalizer(const ScoreShape& /*shape*/) {}

  Tensor normalize(const Tensor& scores) override {
    const Tensor squares = scores.softmax(-1).square();
    return squares / squares.sum(-1, true);
  }
};

/// The softmax that the fused op computes.
class OrdinaryNormalizer : public Normalizer {
 public:
  explicit OrdinaryNormalizer(const ScoreShape& /*shape*/) {}

  Tensor normalize(const Tensor& scores) override { return scores.softmax(-1); }
  bool fused() const override { return true; }
};

/// Scales each query and key by a wave over its position.
class WaveDistances : public Distances {
 public:
  static constexpr Traits traits{.scope = Scope::self, .reads_queries = false};

  explicit WaveDistances(const DistancesShape& /*shape*/) {}

  Tensor place(const Tensor& rows, const Layout& layout, int64_t first) override {
    const Tensor positions = index_tensor(layout.positions(rows.size(0)), rows.device()) + first;
    return rows * (1 + 0.5 * positions.to(rows.scalar_type()).cos()).unsqueeze(1);
  }

  bool fused() const override { return true; }
};

/// The wave, and a learned direction for "to the left" in both the scores and the sums.
class SidedDistances : public WaveDistances {
 public:
  static constexpr Traits traits{.scope = Scope::self};

  explicit SidedDistances(const DistancesShape& shape)
      : WaveDistances(shape),
        key_(add_parameter("key", {shape.query, 1}, Role::matrix)),
        value_(add_parameter("value", {1, shape.value}, Role::matrix)) {}

  Tensor add_to_scores(const Tensor& scores, const Tensor& queries,
                       const ScoreContext& context) override {
    return scores + queries.matmul(key_) * is_left(context);
  }

  Tensor add_to_sums(const Tensor& sums, const Tensor& weights,
                     const ScoreContext& context) override {
    return sums + (weights * is_left(context)).sum(-1, true) * value_;
  }

  bool fused() const override { return false; }

 private:
  static Tensor is_left(const ScoreContext& context) {
    return context.key_positions < context.query_positions;
  }

  Tensor key_;
  Tensor value_;
};

const bool added = scores().add_type<CentredScore>("old_centred") &&
                   scores().add_alias("old_centered", "old_centred") &&
                   scores().add_type<QuickScore>("old_quick") &&
                   scores().add_type<TiringScore>("old_tiring") &&
                   windows().add_type<MirrorWindow>("old_mirror") &&
                   normalizers().add_type<SquaredNormalizer>("old_squared") &&
                   normalizers().add_type<OrdinaryNormalizer>("old_ordinary") &&
                   distances().add_type<WaveDistances>("old_wave") &&
                   distances().add_type<SidedDistances>("old_sided");

}  // namespace
