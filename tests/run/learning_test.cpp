#include <run/toy_run.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

namespace attnlab::testing {
namespace {

void check_learns_to_reverse(const ToyRun& run, const std::vector<std::string>& assignments) {
  const RunResult result = run.execute(assignments);
  CHECK(result.scores.at("test").metrics.at("bleu").value > 90);
  CHECK(result.dev_accuracy > 0.95);
  CHECK(result.dev_perplexity < 1.5);
}

TEST_CASE("the Transformer learns to reverse, on both paths and in bf16", "[learning]") {
  ToyRun run(reverse_task + "model: " + small_transformer);
  SECTION("fused") {}
  SECTION("plain") { run.options.runtime.fused = false; }
  SECTION("bf16") { run.options.runtime.bf16 = true; }
  check_learns_to_reverse(run, {"train.steps=500"});
}

TEST_CASE("every recurrent cell and wiring learns to reverse", "[learning]") {
  const std::string cell = GENERATE("gru", "lstm", "bahdanau_gru");
  const std::string wiring = GENERATE("luong", "bahdanau", "conditional");
  CAPTURE(cell, wiring);
  const ToyRun run(reverse_task + "model: " + small_rnn);
  check_learns_to_reverse(run, {"model.cell=" + cell, "model.wiring=" + wiring});
}

}  // namespace
}  // namespace attnlab::testing
