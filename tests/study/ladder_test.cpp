#include <attnlab/study/ladder.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

namespace attnlab::ladder_tests {
namespace {

/// The rates that are tried from 1, where `peak` is best and those over `highest` diverge.
std::vector<double> climb(double peak, double highest = 1e9) {
  std::vector<double> rates{1};
  while (true) {
    const auto distance = [&](double rate) {
      return rate > highest ? 1e9 : std::abs(std::log(rate / peak));
    };
    const auto best = std::ranges::min_element(rates, {}, distance);
    const auto next = next_rate(
        rates, *best > highest ? std::nullopt : std::optional<size_t>(best - rates.begin()));
    if (!next) return rates;
    rates.push_back(*next);
  }
}

TEST_CASE("a ladder ends when the best rate has a worse one on each side", "[ladder]") {
  CHECK(climb(1) == std::vector{1.0, 2.0, 0.5});
  CHECK(climb(4) == std::vector{1.0, 2.0, 4.0, 8.0});
  CHECK(climb(0.25) == std::vector{1.0, 2.0, 0.5, 0.25, 0.125});
  CHECK(climb(4, 2) == std::vector{1.0, 2.0, 4.0});
  CHECK(climb(4, 0.3) == std::vector{1.0, 0.5, 0.25, 0.125});
}

TEST_CASE("a trial may be twice as slow as the best, whose luckiest rows do not count",
          "[ladder]") {
  findings::TrainingLog log;
  for (const auto& [update, loss] : {std::pair(10, 9), {20, 4}, {50, 1}, {100, 2}})
    log.push_back({{"update", update}, {"loss", loss}});
  const std::map<int64_t, double> ceiling = ceiling_under(log);
  REQUIRE(ceiling.size() == 3);
  CHECK(std::abs(ceiling.at(40) - 4.3) < 1e-9);
  CHECK(std::abs(ceiling.at(100) - 2.2) < 1e-9);
}

}  // namespace
}  // namespace attnlab::ladder_tests
