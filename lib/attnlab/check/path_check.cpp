#include <ATen/ATen.h>
#include <attnlab/base/random.h>
#include <attnlab/check/path_check.h>
#include <attnlab/ops/mode.h>
#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace attnlab {
namespace {

Batch tiny_batch(VocabularySizes sizes) {
  Random random(1);
  const auto sentence = [&](int64_t size, size_t length) {
    std::vector<int32_t> tokens(length);
    for (int32_t& token : tokens) token = static_cast<int32_t>(random.below(size));
    return tokens;
  };
  // No longer than the shortest table of positions.
  const std::vector<std::vector<int32_t>> sides{
      sentence(sizes.source, 5), sentence(sizes.source, 3), sentence(sizes.target, 2),
      sentence(sizes.target, 6)};
  const std::vector<Sentence> views(sides.begin(), sides.end());
  return make_batch(std::span(views).first(2), std::span(views).last(2), at::kCPU);
}

/// The loss, then each parameter's gradient.
std::vector<std::pair<std::string, Tensor>> pass_on(ops::Path path, Model& model,
                                                    const Batch& batch) {
  const ops::ModeGuard mode({ops::Precision::full, path});
  const at::AutoGradMode with_gradients(true);
  ops::seed_pass(1);
  model.zero_grad();
  // Both losses that training can use; any two sets of features will do for the second.
  constexpr ops::Smoothing kSmoothing{.amount = 0.1};
  const Tensor features = model.features(batch);
  const Tensor loss = ops::output_loss(features, model.output(), batch.gold, kSmoothing).total +
                      ops::consistent_loss(features, features.roll(1, 0), model.output(),
                                           batch.gold, kSmoothing, 1);
  loss.backward();
  std::vector<std::pair<std::string, Tensor>> results{{"the loss", loss.detach()}};
  for (const auto& parameter : model.named_parameters()) {
    const Tensor gradient = std::exchange(parameter->mutable_grad(), Tensor());
    results.emplace_back("the gradient of " + parameter.key(),
                         gradient.defined() ? gradient : at::zeros({1}));
  }
  return results;
}

}  // namespace

void check_paths_agree(Model& model, VocabularySizes sizes) {
  const Batch batch = tiny_batch(sizes);
  const auto fused = pass_on(ops::Path::fused, model, batch);
  const auto plain = pass_on(ops::Path::plain, model, batch);
  const auto size = [](const Tensor& tensor) { return tensor.norm().item<double>(); };

  // Rounding can flip a ReLU, which moves a gradient by a few percent; it cannot move the loss.
  // Gradients that are zero but for rounding are measured against the largest.
  double largest = 0;
  for (size_t i = 1; i < plain.size(); ++i) largest = std::max(largest, size(plain[i].second));
  for (size_t i = 0; i < plain.size(); ++i) {
    const double expected = size(plain[i].second);
    const double gap = size(fused[i].second - plain[i].second);
    if (gap <= (i == 0 ? 1e-4 * expected : 0.1 * expected + 1e-5 * largest)) continue;
    throw std::runtime_error(fmt::format(
        "the fused and the plain path differ in {} (by {:.3g} in {:.3g}). If you changed a "
        "formula, change or remove its fused form too, or run with --plain",
        plain[i].first, gap, expected));
  }
}

}  // namespace attnlab
