#include <attention/score_equations.h>
#include <attention/scrambled_attention.h>
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

/// The contexts, their gradients and the weights, on a ragged batch.
void check_score(const AttentionForm& form, const std::string& settings, int64_t memory_width) {
  const std::string yaml =
      fmt::format("{{score: {}, heads: {}, {}}}", form.score, form.heads, settings);
  CAPTURE(yaml, form.causal);
  const Site site = form.causal ? Site::decoder : Site::source;
  const auto attention = scrambled_attention(yaml, {site, 12, memory_width});
  const Layout query_layout({4, 1, 6});
  const Layout key_layout = form.causal ? query_layout : Layout({2, 7, 1});
  const Tensor queries = attention->register_parameter("queries", at::randn({11, 12}));
  const Tensor memory =
      attention->register_parameter("memory", at::randn({key_layout.tokens(), memory_width}));
  const auto attend = [&](bool wants_weights) {
    State state;
    state.wants_weights = wants_weights;
    return attention->attend({queries, query_layout}, attention->remember({memory, key_layout}),
                             state);
  };

  const Tensor weights = attend(true).weights;
  Tensors contexts;
  for (int64_t i = 0; i < 3; ++i) {
    const int64_t query_count = query_layout.lengths()[i], key_count = key_layout.lengths()[i];
    const AttentionByHand expected = attention_equations(
        form, Weights(*attention), queries.narrow(0, query_layout.starts()[i], query_count),
        memory.narrow(0, key_layout.starts()[i], key_count));
    contexts.push_back(expected.context);
    CHECK(gap(weights[i].narrow(1, 0, query_count),
              at::constant_pad_nd(expected.weights, {0, key_layout.longest() - key_count})) < 1e-4);
  }
  check_value_and_gradients(*attention, at::cat(contexts), [&] { return attend(false).context; });
}

TEST_CASE("each score follows its equation, with one head or many, projected or not", "[score]") {
  for (const char* score : {"dot", "scaled_dot", "cosine", "general", "additive"}) {
    for (const int64_t heads : {1, 3}) {
      check_score({score, heads}, "projections: false", 12);
      check_score({score, heads}, "projections: true, d_k: 5, d_v: 7", 9);
      check_score({score, heads, true}, "projections: true, bias: false", 12);
    }
  }
}

TEST_CASE("general and additive scores join unequal widths", "[score]") {
  check_score({"general", 3}, "projections: false", 9);
  check_score({"additive", 3}, "projections: false, d_score: 5", 9);
}

TEST_CASE("concat is another name for additive", "[score]") {
  check_score({"concat", 1}, "projections: false", 9);
}

}  // namespace
}  // namespace attnlab::testing
