#include <attnlab/train/freezing.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

namespace attnlab {

void freeze_weights(Model& model, const TrainSettings& settings) {
  if (settings.freeze.empty()) return;
  const auto weights = model.named_parameters();
  for (const std::string& pattern : settings.freeze) {
    bool matches = false;
    for (const auto& weight : weights) {
      const char* name = weight.key().c_str();
      if (fnmatch(pattern.c_str(), name, 0) != 0 && fnmatch((pattern + ".*").c_str(), name, 0) != 0)
        continue;
      weight.value().set_requires_grad(false);
      matches = true;
    }
    if (matches) continue;
    throw InputError(settings.freeze_location,
                     fmt::format("train.freeze: \"{}\" matches none of the weights: {}", pattern,
                                 fmt::join(weights.keys(), ", ")));
  }
  if (std::ranges::none_of(weights.values(), &Tensor::requires_grad)) {
    throw InputError(settings.freeze_location, "train.freeze leaves no weight to train");
  }
}

}  // namespace attnlab
