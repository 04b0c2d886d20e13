#include <attention/scrambled_attention.h>
#include <torch/csrc/autograd/function.h>

#include <catch2/catch_test_macros.hpp>
#include <tuple>
#include <vector>

namespace attnlab::testing {
namespace {

TEST_CASE("an attention says that it is fused exactly when it runs the fused op", "[variants]") {
  const std::vector<std::tuple<std::string, Site, bool>> cases{
      {"positions: rotary", Site::decoder, true},    {"kv_heads: 2", Site::encoder, true},
      {"score: uniform", Site::source, true},        {"score: additive", Site::source, true},
      {"score: coverage", Site::source, false},      {"score: location", Site::source, false},
      {"window: sliding", Site::encoder, false},     {"normalizer: sparsemax", Site::source, false},
      {"positions: relative", Site::encoder, false}, {"positions: alibi", Site::decoder, false}};
  for (const auto& [keys, site, fused] : cases) {
    CAPTURE(keys);
    const auto attention = scrambled_attention("{" + keys + "}", {site, 16, 16});
    const Packed rows{at::randn({5, 16}), Layout({3, 2})};
    State state;
    const Tensor context = attention->attend(rows, attention->remember(rows), state).context;
    // The last op is the output projection.
    CHECK((context.grad_fn()->next_edge(0).function->name() == "attention") == fused);
    CHECK(attention->has_fused_form() == fused);
  }
}

}  // namespace
}  // namespace attnlab::testing
