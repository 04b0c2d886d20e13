#include <attnlab/base/random.h>
#include <attnlab/config/space.h>
#include <attnlab/config/values.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/random/sobol.hpp>
#include <cmath>
#include <set>
#include <tuple>

namespace attnlab::config {
namespace {

constexpr size_t most_axes = 32;

std::optional<double> number_in(const Node& value) {
  return value.kind == Node::Kind::scalar ? parse_number(value.text) : std::nullopt;
}

Axis read_choices(const Node& list) {
  std::set<std::string> seen;
  for (const Node& value : list.children) {
    const auto number = number_in(value);
    if (seen.insert(to_flow(number ? to_node(*number) : value)).second) continue;
    throw InputError(value.where, fmt::format("{} lists {} twice", list.key, to_flow(value)));
  }
  if (seen.size() < 2) {
    throw InputError(list.where, fmt::format("tuning {} needs at least two values", list.key));
  }
  return {Axis::Kind::list, list.key, list.children};
}

Axis read_range(const Node& map) {
  const bool is_log = map.find("log") != nullptr;
  if (map.children.size() != 1 || (!is_log && map.find("linear") == nullptr)) {
    throw InputError(map.where, fmt::format("to tune {}, give a list of values, {{log: [low, "
                                            "high]}} or {{linear: [low, high]}}",
                                            map.key));
  }
  const Node& range = map.children.front();
  const std::span<const Node> ends = range.items();
  if (ends.size() != 2 || !number_in(ends[0]) || !(number_in(ends[0]) < number_in(ends[1]))) {
    throw InputError(range.where,
                     fmt::format("the range of {} must be two numbers, the lower first", map.key));
  }
  if (is_log && *number_in(ends[0]) <= 0) {
    throw InputError(range.where, fmt::format("the log range of {} must start above 0", map.key));
  }
  return {is_log ? Axis::Kind::log : Axis::Kind::linear, map.key, range.children};
}

/// The value that lies a `share` in [0, 1) along an axis.
Node value_at(const Axis& axis, double share) {
  if (axis.kind == Axis::Kind::list) {
    return axis.values[static_cast<size_t>(share * static_cast<double>(axis.values.size()))];
  }
  const double low = *number_in(axis.values[0]);
  const double high = *number_in(axis.values[1]);
  // Rounding down from a range that is longer by one gives the ends their full share.
  const double top = axis.whole ? high + 1 : high;
  const double value =
      axis.kind == Axis::Kind::log ? low * std::pow(top / low, share) : std::lerp(low, top, share);
  // As many digits as tell a hundred points of the range apart, and at least three.
  const double fineness = std::max(std::abs(low), std::abs(high)) / (high - low);
  const int digits = 3 + static_cast<int>(std::max(0.0, std::log10(fineness)));
  const double rounded = *parse_number(fmt::format("{:.{}g}", value, digits));
  Node node = axis.whole ? to_node(static_cast<int64_t>(std::clamp(std::floor(value), low, high)))
                         : to_node(std::clamp(rounded, low, high));
  node.where = axis.values[0].where;
  return node;
}

std::vector<Node> every_combination(const Space& space) {
  std::vector<Node> trials(1);
  for (const Axis& axis : space) {
    const Location& where = axis.values.front().where;
    if (axis.kind != Axis::Kind::list) {
      throw InputError(where, fmt::format("{} has a range, so tune needs trials", axis.key));
    }
    if (trials.size() * axis.values.size() > most_trials) {
      throw InputError(where, fmt::format("over the limit of {} trials; set trials to try some of "
                                          "the combinations",
                                          most_trials));
    }
    std::vector<Node> crossed;
    for (const Node& trial : trials) {
      for (const Node& value : axis.values) {
        crossed.emplace_back(trial).children.emplace_back(value).key = axis.key;
      }
    }
    trials = std::move(crossed);
  }
  return trials;
}

}  // namespace

Space read_space(const Node& map) {
  if (map.kind != Node::Kind::map || map.children.empty() || map.children.size() > most_axes) {
    throw InputError(map.where, fmt::format("space must map 1 to {} keys to their values, as in "
                                            "{{train.optimizer.lr: [1e-3, 2e-3]}}",
                                            most_axes));
  }
  Space space;
  for (const Node& axis : map.children) {
    space.push_back(axis.kind == Node::Kind::list ? read_choices(axis) : read_range(axis));
  }
  return space;
}

std::vector<Node> draw_trials(const Space& space, std::optional<size_t> count, uint64_t seed) {
  if (!count) return every_combination(space);
  boost::random::sobol sobol(space.size());
  std::vector<Node> trials;
  std::set<std::string> seen;
  for (size_t index = 0; index < 20 * most_trials && trials.size() < *count; ++index) {
    Node trial;
    for (const Axis& axis : space) {
      // Boost leaves out the first point, 0. Flipping the same bits of each keeps them as even.
      const uint64_t bits = (index == 0 ? 0 : sobol()) ^ derive_seed(seed, axis.key);
      const double share = static_cast<double>(bits >> 11U) * 0x1p-53;
      trial.children.emplace_back(value_at(axis, share)).key = axis.key;
    }
    if (seen.insert(to_flow(trial)).second) trials.push_back(std::move(trial));
  }
  return trials;
}

std::optional<size_t> best_trial(std::span<const std::optional<TrialScore>> scores,
                                 bool lower_is_better) {
  const auto best = std::ranges::min_element(scores, {}, [&](const std::optional<TrialScore>& one) {
    const TrialScore score = one.value_or(TrialScore());
    return std::tuple(!one, lower_is_better ? score.value : -score.value, score.loss);
  });
  return best != scores.end() && *best ? std::optional<size_t>(best - scores.begin())
                                       : std::nullopt;
}

std::vector<std::string> keys_at_edge(std::span<const Node> trials, size_t winner) {
  std::vector<std::string> keys;
  for (size_t axis = 0; axis < trials[winner].children.size(); ++axis) {
    std::set<std::optional<double>> tried;
    for (const Node& trial : trials) tried.insert(number_in(trial.children[axis]));
    const Node& won = trials[winner].children[axis];
    if (tried.contains(std::nullopt) || number_in(won) == 0) continue;
    if (number_in(won) == *tried.begin() || number_in(won) == *tried.rbegin()) {
      keys.push_back(won.key);
    }
  }
  return keys;
}

}  // namespace attnlab::config
