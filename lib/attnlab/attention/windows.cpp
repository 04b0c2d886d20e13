// The built-in windows.
#include <ATen/ATen.h>
#include <attnlab/attention/window.h>
#include <attnlab/ops/mode.h>

namespace attnlab {

Parts<Window, WindowShape>& windows() {
  static Parts<Window, WindowShape> registry;
  return registry;
}

namespace {

/// The keys within a radius of the query's own position.
class BandWindow : public Window {
 public:
  static int64_t read(config::Section attention, const WindowShape& /*shape*/) {
    return attention.integer("radius", 10, config::between(1, 1e6),
                             "How many positions a window reaches to each side of its centre");
  }

  BandWindow(const WindowShape& /*shape*/, int64_t radius) : radius_(radius) {}

  Focus focus(const Tensor& /*queries*/, const ScoreContext& context) override {
    return {(context.key_positions - context.query_positions).abs() <= radius_};
  }

  std::optional<PairFormula> pair_formula() const override {
    return {{.visible = "abs(j - i) <= radius",
             .constants = {{"radius", static_cast<double>(radius_)}}}};
  }

 private:
  int64_t radius_;
};

/// Beltagy et al. (2020): a token's neighbours.
struct SlidingWindow : BandWindow {
  static constexpr Traits traits{.scope = Scope::self, .reads_queries = false};
  using BandWindow::BandWindow;
};

/// Luong et al. (2015), "local-m": target position t looks around source position t. As in the
/// authors' code, the centre stops at the last word, which stands before the end token.
class MonotonicWindow : public BandWindow {
 public:
  static constexpr Traits traits{.scope = Scope::source, .reads_queries = false};

  struct Settings {
    int64_t radius;
    bool clamps;
  };

  static Settings read(config::Section attention, const WindowShape& shape) {
    return {BandWindow::read(attention, shape),
            attention.flag("clamp_centre", true, "Stop the centre at the source's last word")};
  }

  MonotonicWindow(const WindowShape& shape, const Settings& settings)
      : BandWindow(shape, settings.radius), settings_(settings) {}

  Focus focus(const Tensor& queries, const ScoreContext& context) override {
    if (!settings_.clamps) return BandWindow::focus(queries, context);
    const Tensor last_word = (context.key_lengths - 2).clamp_min(0);
    const Tensor centre = at::minimum(context.query_positions, last_word);
    return {(context.key_positions - centre).abs() <= settings_.radius};
  }

  std::optional<PairFormula> pair_formula() const override {
    if (!settings_.clamps) return BandWindow::pair_formula();
    return {{.visible = "abs(j - min(i, max(length - 2, 0))) <= radius",
             .constants = {{"radius", static_cast<double>(settings_.radius)}}}};
  }

 private:
  Settings settings_;
};

/// Luong et al. (2015), "local-p": the centre is p = S sigmoid(v . tanh(W h)) for a source of S
/// tokens, and a Gaussian around it scales the weights. Each head has its own v.
class PredictiveWindow : public Window {
 public:
  static constexpr Traits traits{.scope = Scope::source};

  static int64_t read(const config::Section& attention, const WindowShape& shape) {
    return BandWindow::read(attention, shape);
  }

  PredictiveWindow(const WindowShape& shape, int64_t radius)
      : radius_(static_cast<double>(radius)),
        hidden_(register_module("hidden", make_linear(shape.query, shape.query, Bias::no))),
        vector_{add_parameter("vector", {shape.heads, shape.query}, Role::score_vector)} {}

  Focus focus(const Tensor& queries, const ScoreContext& context) override {
    const Tensor share = logits(queries).sigmoid();
    const Tensor centre = context.key_lengths * share.transpose(1, 2).unsqueeze(3);
    const Tensor distance = context.key_positions - centre;
    const double deviation = radius_ / 2;
    return {distance.abs() <= radius_, at::exp(distance.square() / (-2 * deviation * deviation))};
  }

  std::optional<PairFormula> pair_formula() const override {
    return {{.visible = "abs(distance) <= radius",
             .factor = "exp(distance ^ 2 * (-2 / radius ^ 2))",
             .constants = {{"radius", radius_}},
             .operands = {{"logit", PairOperand::Per::query}},
             .definitions = {{"distance", "j - length * sigmoid(logit)"}}}};
  }
  std::vector<Tensor> pair_operands(const QueryRows& rows) override {
    return {logits(rows.inputs)};
  }

 private:
  /// [..., width] -> [..., heads]. The last product is in float32, since a centre is a position.
  Tensor logits(const Tensor& queries) const {
    const Tensor hidden = ops::widen(hidden_->forward(queries)).tanh();
    const ops::ModeGuard mode({ops::Precision::full, ops::current_mode().path});
    return ops::linear(hidden, vector_);
  }

  double radius_;
  std::shared_ptr<Linear> hidden_;
  ops::Affine vector_;
};

[[maybe_unused]] const bool windows_registered =
    windows().add_type<SlidingWindow>("sliding") &&
    windows().add_type<MonotonicWindow>("local_m") && windows().add_alias("local-m", "local_m") &&
    windows().add_type<PredictiveWindow>("local_p") && windows().add_alias("local-p", "local_p");

}  // namespace
}  // namespace attnlab
