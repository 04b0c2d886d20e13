#include <cli/moved_run.h>
#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>
#include <string>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("dev BLEU in the log and the result is what translate and score give", "[translate]") {
  const MovedRun& run = moved_run();
  const Outcome translated = run.translate({}, run.sources);
  CHECK(translated.out == run.folder.read("my run é/test/dev.hyp"));
  CHECK_THAT(translated.err, ContainsSubstring("translated 3 sentences in "));
  const Outcome scored = run_attnlab({"score", run.folder.write("de", run.references), "--json"},
                                     {.input = translated.out});
  const double bleu = nlohmann::json::parse(scored.out)["bleu"]["score"];
  REQUIRE(bleu > 10);
  CHECK_THAT(run.folder.read("my run é/metrics.jsonl"),
             ContainsSubstring("\"dev_bleu\":" + nlohmann::json(bleu).dump() + "}"));
  CHECK(nlohmann::json::parse(run.folder.read("my run é/result.json"))["scores"]["dev"]["bleu"] ==
        bleu);
  CHECK_THAT(run.training.out, ContainsSubstring(fmt::format("dev: BLEU {:.2f}", bleu)));
}

TEST_CASE("n-best rows carry their line's number, and accents may be decomposed", "[translate]") {
  const MovedRun& run = moved_run();
  const Outcome composed = run.translate({"--nbest", "2", "--beam", "3"}, "\na caf\u00e9\n");
  CHECK(composed.out.starts_with("1\t0.000000\t0.000000\t\n2\t-"));
  CHECK(std::ranges::count(composed.out, '\n') == 3);
  CHECK(run.translate({"--nbest", "2", "--beam", "3"}, "\na cafe\u0301\n").out == composed.out);
}

TEST_CASE("translate refuses bad input, and leaves an earlier output alone", "[translate]") {
  const MovedRun& run = moved_run();
  run.folder.write("out", "earlier\n");
  const auto refusal = [&](const std::vector<std::string>& flags, const std::string& input = "") {
    const Outcome outcome = run.translate(flags, input);
    CHECK(outcome.code == 2);
    return outcome.err;
  };
  CHECK_THAT(refusal({"-o", "out"}, "a\ncaf\xe9\n"), ContainsSubstring("standard input:2"));
  CHECK_THAT(refusal({"-o", "out", "--nbest", "9"}), ContainsSubstring("--beam 9"));
  CHECK_THAT(refusal({"-o", "out", "-i", "out"}), ContainsSubstring("would replace the input"));
  CHECK_THAT(refusal({"--device", "gpu"}), ContainsSubstring("cuda:N"));
  const Outcome without_gpu =
      run_attnlab({"translate", run.folder / "my run é", "--device", "cuda"},
                  {.environment = {{"CUDA_VISIBLE_DEVICES", ""}}});
  check_refusal(without_gpu, {"--device", "CUDA"});
  CHECK(run.folder.read("out") == "earlier\n");
  CHECK(run.translate({"-o", "/dev/full"}, "a cat\n").code == 1);
  CHECK(run_attnlab({"translate", run.folder.path()}).code == 2);
}

}  // namespace
}  // namespace attnlab::testing
