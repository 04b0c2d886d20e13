// The test's error rates on simulated losses, as docs/metrics.md reports them.

#include <attnlab/base/random.h>
#include <attnlab/metrics/edit_rates.h>
#include <attnlab/metrics/forced.h>
#include <attnlab/metrics/significance.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <numbers>

namespace attnlab::metrics::loss_simulation {
namespace {

constexpr size_t sentences = 200;
constexpr int trials = 2000;

double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// Losses are skewed, so each source of noise multiplies a sentence's: its own, the system's on it,
/// the seed's, and the run's on it.
double false_findings(double seed_deviation, double system_deviation) {
  Random random(1);
  const std::array comparison{Comparison{.system = 1, .baseline = 0}};
  int found = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::array<Runs, 2> systems;
    systems.fill(Runs(3, Statistics(sentences, 4)));
    std::array<double, 6> luck{};
    for (double& one : luck) one = seed_deviation * normal(random);
    for (size_t line = 0; line < sentences; ++line) {
      const auto tokens = static_cast<double>(5 + random.below(25));
      const double hardness = 0.5 * normal(random);
      auto* seed = luck.data();
      for (Runs& runs : systems) {
        const double taste = system_deviation * normal(random);
        for (Statistics& run : runs) {
          const double noise = 0.2 * (random.uniform() - 0.5);
          run.row(line)[0] = 2 * tokens * std::exp(hardness + taste + *seed++ + noise);
          run.row(line)[1] = tokens;
        }
      }
    }
    found += compare_systems(Forced(Forced::Kind::loss), systems, comparison).front().p < 0.05;
  }
  return 100.0 * found / trials;
}

TEST_CASE("equal systems differ in loss in at most one study in twenty", "[simulation]") {
  const auto [of_seeds, of_systems] =
      GENERATE(std::pair(0.0, 0.1), std::pair(0.01, 0.1), std::pair(0.03, 0.0));
  const double rate = false_findings(of_seeds, of_systems);
  CAPTURE(of_seeds, of_systems, rate);
  // Three standard errors above 5%; and a test that never found anything would pass that.
  CHECK(rate < 6.5);
  CHECK(rate > 2);
}

TEST_CASE("an interval stays within what its metric allows", "[significance]") {
  const auto run = [](size_t right) {
    Statistics lines(200, 2);
    for (size_t line = 0; line < 200; ++line) {
      lines.row(line)[0] = line < right ? 1 : 0;
      lines.row(line)[1] = 1;
    }
    return lines;
  };
  const std::array systems{Runs{run(4), run(10)}, Runs{run(190), run(60)}};
  const std::array comparison{Comparison{.system = 1, .baseline = 0}};
  const TestedDifference share = compare_systems(Exact(), systems, comparison).front();
  CHECK(share.low == -100);
  CHECK(share.high == 100);
  CHECK(compare_systems(EditRate(EditRate::Unit::word), systems, comparison).front().high > 100);
}

}  // namespace
}  // namespace attnlab::metrics::loss_simulation
