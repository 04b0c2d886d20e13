#include <cli/program.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing {
namespace {

TEST_CASE("variants lists parts, formulas and settings, each with its paper", "[cli][variants]") {
  using Catch::Matchers::ContainsSubstring;
  const std::string listed = run_attnlab({"variants"}).out;
  for (const char* line : {"score: additive", "formula: softpick", "qk_norm", "Bahdanau"}) {
    CHECK_THAT(listed, ContainsSubstring(line));
  }
  CHECK_THAT(listed, !ContainsSubstring("From a plugin"));
  CHECK_THAT(run_attnlab({"variants", "softpack"}).err, ContainsSubstring("no formula"));
}

TEST_CASE("a printed formula of the catalogue means what its name does", "[cli][variants]") {
  const TempFolder folder;

  std::string indented = "model:\n  attention:\n    ";
  for (const char letter : run_attnlab({"variants", "sink"}).out) {
    indented += letter == '\n' ? std::string("\n    ") : std::string(1, letter);
  }
  const Outcome written = run_attnlab({"describe", folder.write("written.yaml", indented)});
  const Outcome named =
      run_attnlab({"describe", folder.write("named.yaml", "model: {attention: {formula: sink}}")});
  CHECK_THAT(written.out, Catch::Matchers::ContainsSubstring("weights:"));
  CHECK(written.out == named.out);
}

}  // namespace
}  // namespace attnlab::testing
