#include <cli/program.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("describe counts the paper's base model without any data", "[cli][describe]") {
  const TempFolder folder;
  const std::string config = folder.write("base.yaml", "vocab: {size: 37000}\n");
  const Outcome outcome =
      run_attnlab({"describe", "--set", "model.tie_embeddings=all", config, "--json"});
  INFO(outcome.err);
  const auto description = nlohmann::json::parse(outcome.out);
  CHECK(description["parameters"] == 63'082'496);
  CHECK(description["fused"]["source"] == true);

  const Outcome text = run_attnlab({"describe", config, "--plain"});
  CHECK_THAT(text.out, ContainsSubstring("source attention: plain"));
  CHECK(run_attnlab({"describe", folder.write("again.yaml", text.out), "--plain"}).out == text.out);
}

}  // namespace
}  // namespace attnlab::testing
