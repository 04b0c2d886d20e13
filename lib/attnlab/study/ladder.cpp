#include <attnlab/config/values.h>
#include <attnlab/setup/recipe.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/ladder.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace attnlab {

std::optional<double> next_rate(std::span<const double> rates, std::optional<size_t> best) {
  const auto [lowest, highest] = std::ranges::minmax(rates);
  if (best && rates[*best] == highest) return 2 * highest;
  if (!best || rates[*best] == lowest) return lowest / 2;
  return std::nullopt;
}

config::Node halving_layer(const RunConfig& settled) {
  if (is_open_ended(settled)) return config::set_layer({"train.min_gain=0.05"});
  std::vector<std::string> assignments;
  for (const std::string key :
       {"train.steps", "train.epochs", "train.schedule.warmup", "train.schedule.after_epochs",
        "train.schedule.every_epochs", "train.validate_every", "train.checkpoint_every"}) {
    const config::Node* value = settled.resolved.tree.find(key);
    // The other defaults follow the length.
    if (value == nullptr || (value->is_default && key != "train.steps")) continue;
    const double half = config::parse_number(value->text).value_or(0) / 2;
    assignments.push_back(
        fmt::format("{}={}", key, key.ends_with("epochs") ? half : std::ceil(half)));
  }
  return config::set_layer(assignments);
}

std::map<int64_t, double> ceiling_under(const findings::TrainingLog& rival) {
  std::map<int64_t, double> ceiling;
  double worst = 0;  // From each row on, so that one lucky row does not set the bar.
  for (const auto& row : rival | std::views::reverse) {
    // Early losses tell little.
    if (5 * row.at("update") < rival.back().at("update") || !row.contains("loss")) break;
    worst = std::max(worst, row.at("loss"));
    ceiling[std::llround(2 * row.at("update"))] = (1.05 * worst) + 0.1;
  }
  return ceiling;
}

}  // namespace attnlab
