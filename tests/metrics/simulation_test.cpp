// The error rates of compare_systems on simulated BLEU statistics, as docs/metrics.md reports them.

#include <attnlab/base/random.h>
#include <attnlab/config/space.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/metrics/significance.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>
#include <map>
#include <numbers>

namespace attnlab::metrics::simulation {
namespace {

using Catch::Matchers::WithinAbs;

constexpr size_t sentences = 1000;
constexpr size_t trials = 2000;

// A translation has a quality q, and a share q^n of its n-grams match. These two constants set the
// scale; the tests check the deviations and the gap that come out of them.
constexpr double bleu_per_quality = 142;
constexpr double sentence_noise = 0.068;

struct World {
  double seed_deviation = 0;  ///< In BLEU.
  /// The share of the variance by sentence that all of a system's seeds have in common.
  double systematic_share = 0;
  double gap = 0;  ///< In BLEU.
};

struct Sentence {
  int length = 0;
  double quality = 0;
};

double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// Uniform, with mean 0 and variance 1.
double unit_noise(Random& random) { return std::numbers::sqrt3 * (2 * random.uniform() - 1); }

Statistics draw_run(const std::vector<Sentence>& test_set, const World& world, Random& random) {
  const double luck = normal(random) * world.seed_deviation / bleu_per_quality;
  const double noise = sentence_noise * std::sqrt(1 - world.systematic_share);
  Statistics run(test_set.size(), Bleu::Column::end);
  for (size_t index = 0; index < test_set.size(); ++index) {
    const std::span<double> row = run.row(index);
    const double quality =
        std::min(1.0, test_set[index].quality + luck + noise * unit_noise(random));
    const int length = test_set[index].length + static_cast<int>(random.below(5)) - 2;
    row[Bleu::Column::hypothesis_length] = length;
    row[Bleu::Column::reference_length] = test_set[index].length;
    const double rounding = random.uniform();
    double share = 1;
    for (size_t order = 0; order < Bleu::orders; ++order) {
      const int ngrams = length - static_cast<int>(order);
      share *= quality;
      row[Bleu::Column::ngrams + order] = ngrams;
      row[Bleu::Column::matches + order] = static_cast<int>(ngrams * share + rounding);
    }
  }
  return run;
}

std::vector<Sentence> draw_test_set(size_t size, Random& random) {
  std::vector<Sentence> test_set(size);
  for (Sentence& sentence : test_set) {
    sentence = {8 + static_cast<int>(random.below(17)), 0.68 + 0.07 * unit_noise(random)};
  }
  return test_set;
}

std::vector<Sentence> improved(std::vector<Sentence> test_set, double bleu) {
  for (Sentence& sentence : test_set) sentence.quality += bleu / bleu_per_quality;
  return test_set;
}

/// A baseline and a system on a fresh test set.
std::array<Runs, 2> draw_systems(const World& world, size_t seeds, size_t size, Random& random) {
  const std::vector<Sentence> test_set = draw_test_set(size, random);
  const double taste = sentence_noise * std::sqrt(world.systematic_share);
  std::array<Runs, 2> systems;
  double advantage = -world.gap / 2 / bleu_per_quality;
  for (Runs& runs : systems) {
    std::vector<Sentence> as_seen = test_set;
    for (Sentence& sentence : as_seen) sentence.quality += advantage + taste * unit_noise(random);
    while (runs.size() < seeds) runs.push_back(draw_run(as_seen, world, random));
    advantage = -advantage;
  }
  return systems;
}

struct Tally {
  std::vector<double> deltas;
  std::vector<double> detectable;
  double called_different = 0;  ///< In percent, as is `covered`.
  double covered = 0;           ///< The interval holds the true gap.
};

/// By number of seeds. `seed_counts` must fall: each takes the first runs of the one before.
std::map<size_t, Tally> simulate(const World& world, const std::vector<size_t>& seed_counts) {
  const std::array comparison{Comparison{.system = 1, .baseline = 0}};
  Random random(1);
  std::map<size_t, Tally> tallies;
  for (size_t trial = 0; trial < trials; ++trial) {
    std::array<Runs, 2> systems = draw_systems(world, seed_counts.front(), sentences, random);
    for (const size_t seeds : seed_counts) {
      for (Runs& runs : systems) {
        while (runs.size() > seeds) runs.pop_back();
      }
      const TestedDifference found = compare_systems(Bleu(), systems, comparison).front();
      Tally& tally = tallies[seeds];
      tally.deltas.push_back(found.delta);
      tally.detectable.push_back(found.detectable);
      if (found.p < 0.05) tally.called_different += 100.0 / trials;
      if (found.low <= world.gap && world.gap <= found.high) tally.covered += 100.0 / trials;
    }
  }
  return tallies;
}

TEST_CASE("equal systems are rarely called different", "[simulation]") {
  const World world =
      GENERATE(World{0, 0}, World{0.4, 0}, World{1, 0}, World{0, 0.8}, World{0.4, 0.8});
  CAPTURE(world.seed_deviation, world.systematic_share);
  auto by_seeds = simulate(world, {5, 3, 2, 1});

  const double paired_error = 0.5;
  const double expected = std::hypot(paired_error, std::numbers::sqrt2 * world.seed_deviation);
  CHECK_THAT(spread_of(by_seeds[1].deltas).deviation.value(), WithinAbs(expected, 0.06));

  CHECK(by_seeds[5].called_different <= 6);
  CHECK(by_seeds[3].called_different <= 6);
  CHECK(by_seeds[2].called_different <= 7);
  // A single run gives a sound test only if seeds do not matter.
  if (world.seed_deviation == 0) {
    CHECK_THAT(by_seeds[1].called_different, WithinAbs(5, 1.5));
  } else {
    CHECK(by_seeds[1].called_different > 10);
  }
}

TEST_CASE("three seeds find a gap of 2.5 BLEU", "[simulation]") {
  const Tally tally = simulate({.seed_deviation = 0.4, .gap = 2.5}, {3}).at(3);
  CHECK_THAT(spread_of(tally.deltas).mean, WithinAbs(2.5, 0.05));
  CHECK(tally.called_different >= 90);
  CHECK(tally.covered >= 94);
}

TEST_CASE("the gap that is stated as detectable is found about four times in five",
          "[simulation]") {
  World world = GENERATE(World{0.4, 0.8}, World{1, 0.8}, World{0.4, 0});
  CAPTURE(world.seed_deviation, world.systematic_share);
  world.gap = spread_of(simulate(world, {3}).at(3).detectable).mean;
  CAPTURE(world.gap);
  CHECK_THAT(simulate(world, {3}).at(3).called_different, WithinAbs(80, 6));
}

TEST_CASE("equal systems are rarely called different in the mean over data sets", "[simulation]") {
  const World world = GENERATE(World{0.4, 0.8}, World{2, 0.8});
  // What a seed does to all the data sets of a system alike, in BLEU.
  const double common_luck = GENERATE(0.0, 1.0);
  CAPTURE(world.seed_deviation, common_luck);
  constexpr size_t seeds = 3;
  const double taste = sentence_noise * std::sqrt(world.systematic_share);
  Random random(2);
  double called_different = 0;
  for (size_t trial = 0; trial < trials; ++trial) {
    // The first two data sets share their test sentences.
    std::vector test_sets{draw_test_set(200, random), draw_test_set(100, random),
                          draw_test_set(150, random)};
    std::array<Suite, 2> suites{Suite(4), Suite(4)};
    for (Suite& suite : suites) {
      auto as_seen = test_sets;
      for (auto& test_set : as_seen) {
        for (Sentence& sentence : test_set) sentence.quality += taste * unit_noise(random);
      }
      for (size_t seed = 0; seed < seeds; ++seed) {
        const double luck = common_luck * normal(random);
        for (size_t index = 0; index < suite.size(); ++index) {
          const auto& test_set = as_seen[index == 0 ? 0 : index - 1];
          suite[index].push_back(draw_run(improved(test_set, luck), world, random));
        }
      }
    }
    const std::array comparison{Comparison{.system = 1, .baseline = 0}};
    if (compare_suites(Bleu(), suites, comparison)[0].is_significant()) {
      called_different += 100.0 / trials;
    }
  }
  CHECK(called_different <= 6);
}

TEST_CASE("a trend is rarely found where there is none, and its interval holds the true one",
          "[simulation]") {
  const double slope = GENERATE(0.0, -0.5);
  CAPTURE(slope);
  const std::array comparison{Comparison{.system = 1, .baseline = 0}};
  Random random(4);
  double missed = 0;
  for (size_t trial = 0; trial < trials; ++trial) {
    std::array<Course, 2> systems;
    // Long sentences are few.
    for (double place = -2; const size_t size : {400, 300, 200, 70, 30}) {
      const World world{.seed_deviation = 0.4, .systematic_share = 0.8, .gap = slope * place};
      std::array<Runs, 2> group = draw_systems(world, 3, size, random);
      for (size_t system = 0; system < systems.size(); ++system) {
        systems[system].groups.push_back(std::move(group[system]));
        systems[system].places.push_back(place);
      }
      ++place;
    }
    const TestedDifference found = compare_slopes(Bleu(), systems, comparison).front();
    if (slope < found.low || found.high < slope) missed += 100.0 / trials;
  }
  CHECK(missed <= 6);
  CHECK(missed >= 2);
}

TEST_CASE("equal systems are rarely called different after tuning", "[simulation]") {
  // Every setting is as good as every other, so each winner is only the luckiest of its trials.
  const World world{.seed_deviation = 1};
  constexpr size_t size = 300;
  constexpr size_t settings = 8;
  const std::array comparison{Comparison{.system = 1, .baseline = 0}};
  Random random(3);
  double with_new_seeds = 0;
  double with_the_trials_seed = 0;
  for (size_t trial = 0; trial < trials; ++trial) {
    const std::vector<Sentence> dev = draw_test_set(size, random);
    const std::vector<Sentence> test = draw_test_set(size, random);
    std::array<Runs, 2> fresh;
    std::array<Runs, 2> winners;
    for (size_t system = 0; system < 2; ++system) {
      std::vector<double> luck(settings);
      std::vector<std::optional<config::TrialScore>> dev_scores;
      for (double& bleu : luck) {
        bleu = world.seed_deviation * normal(random);
        dev_scores.emplace_back(
            config::TrialScore{Bleu().score(draw_run(improved(dev, bleu), {}, random).totals())});
      }
      const size_t best = config::best_trial(dev_scores, false).value();
      winners[system].push_back(draw_run(improved(test, luck[best]), {}, random));
      while (fresh[system].size() < 3) fresh[system].push_back(draw_run(test, world, random));
    }
    if (compare_systems(Bleu(), fresh, comparison)[0].is_significant()) with_new_seeds += 1;
    if (compare_systems(Bleu(), winners, comparison)[0].is_significant()) with_the_trials_seed += 1;
  }
  CHECK(100 * with_new_seeds / trials <= 6);
  CHECK(100 * with_the_trials_seed / trials > 10);
}

}  // namespace
}  // namespace attnlab::metrics::simulation
