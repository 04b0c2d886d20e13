// These need a GPU, so they run only when named: docs/clusters.md has the command.
#include <cli/tiny_run.h>
#include <support/varied_runs.h>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

TEST_CASE("a GPU trains and translates as the CPU does", "[.gpu]") {
  const VariedRun varied = GENERATE(from_range(varied_runs()));
  CAPTURE(varied.model);
  const TempFolder folder;
  folder.write("varied.yaml", varied.config());
  const auto run = [&](std::vector<std::string> words, const std::string& device,
                       const std::string& precision) {
    words.insert(words.end(), {"--device", device, "--precision", precision, "--threads", "1"});
    return require_exit(run_attnlab(words, {.input = "a b c\nb a\n", .folder = folder.path()})).out;
  };
  const auto dev_loss = [&](const std::string& device, const std::string& precision) -> double {
    const std::string out = device + "-" + precision;
    run({"train", "varied.yaml", "--out", out, "--set", "train=" + varied.train, "--set",
         "train.steps=4"},
        device, precision);
    return nlohmann::json::parse(folder.read(out + "/result.json")).at("dev_loss");
  };
  const double expected = dev_loss("cpu", "fp32");
  CHECK_THAT(dev_loss("cuda", "fp32"), WithinAbs(expected, 1e-4));
  CHECK_THAT(dev_loss("cuda", "bf16"), WithinAbs(expected, 0.05));
  CHECK(run({"translate", "cuda-fp32"}, "cuda", "fp32") ==
        run({"translate", "cuda-fp32"}, "cpu", "fp32"));
}

TEST_CASE("a run on a GPU that is killed ends as an undisturbed one", "[.gpu]") {
  const std::string model = GENERATE(
      tiny_transformer, tiny_rnn,
      std::string("{layers: 1, d_model: 16, d_ff: 16, attention: {heads: 2, positions: relative, "
                  "normalizer: entmax15, source: {score: coverage}}}"));
  CAPTURE(model);
  const std::vector<std::string> on_gpu{"--device", "cuda"};
  const TinyRun calm(model, 100);
  calm.finish(on_gpu);

  const TinyRun killed(model, 100);
  Running process = killed.start(on_gpu);
  killed.wait_for_a_save();
  process.signal(SIGKILL);
  REQUIRE(process.wait().code == 128 + SIGKILL);
  CHECK_THAT(killed.finish(on_gpu), ContainsSubstring("resuming after update"));
  CHECK((killed.weights() == calm.weights()));
}

}  // namespace
}  // namespace attnlab::testing
