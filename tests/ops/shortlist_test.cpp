#include <attnlab/ops/shortlist.h>
#include <ops/harness.h>

#include <catch2/catch_test_macros.hpp>
#include <set>

namespace attnlab::testing {
namespace {

/// Tokens that tie within rounding may swap, so each is checked through its log-probability.
void check_candidates(const ops::Candidates& best, const Tensor& logs, const ops::Shortlist& wanted,
                      double tolerance) {
  const Tensor allowed = logs.clone();
  for (const int32_t token : wanted.excluded) allowed.select(1, token).fill_(-INFINITY);
  REQUIRE(best.count == std::min(wanted.count, logs.size(1) - std::ssize(wanted.excluded)));
  const Tensor expected = std::get<0>(allowed.topk(best.count, 1));
  const Tensor tokens = at::tensor(best.tokens).view({-1, best.count});
  CHECK(gap(at::tensor(best.logs).view_as(tokens), expected) < tolerance);
  CHECK(gap(allowed.gather(1, tokens), expected) < tolerance);
  CHECK(std::get<0>(tokens.sort(1)).diff().gt(0).all().item<bool>());
  CHECK(gap(at::tensor(best.watched_logs), logs.select(1, wanted.watched)) < tolerance);
}

TEST_CASE("best_tokens gives the most probable tokens that are allowed", "[shortlist]") {
  const ops::Precision precision = each_precision();
  for (const auto& [rows, size, count] :
       {std::array<int64_t, 3>{1, 5, 1}, {3, 7, 12}, {5, 1601, 5}, {150, 531, 4}}) {
    const Tensor features = noise({rows, 40}).narrow(1, 1, 37);
    const ops::Affine output{noise({size, 37}, 0.3), noise({size})};
    output.bias[2] += 4;  // The watched token would often be the best.
    const Tensor logs = at::linear(features, output.weight, output.bias).log_softmax(1);
    const ops::Shortlist wanted{count, {0, 2, static_cast<int32_t>(size - 1)}, 2};
    CAPTURE(rows, size, count);
    check_candidates(ops::best_tokens(logs, wanted), logs, wanted, 1e-5);
    for_each_machine([&] {
      const ops::ModeGuard mode({.precision = precision});
      check_candidates(ops::best_tokens(features, output, wanted), logs, wanted,
                       precision == ops::Precision::full ? 1e-5 : 2e-2);
    });
  }
}

TEST_CASE("best_tokens names allowed tokens even if the scores are not numbers", "[shortlist]") {
  const ops::Candidates best =
      ops::best_tokens(at::full({1, 4}, NAN), {noise({40, 4})}, {3, {0, 2}, 2});
  const std::set<int64_t> tokens(best.tokens.begin(), best.tokens.end());
  CHECK(tokens.size() == 3);
  for (const int64_t token : tokens) CHECK((token > 0 && token != 2 && token < 40));
}

}  // namespace
}  // namespace attnlab::testing
