#include <cli/program.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>

namespace attnlab::testing {
namespace {

/// 350 pairs of five words, which make one batch.
struct MemoryTrial {
  MemoryTrial() {
    for (int line = 0; line < 350; ++line)
      text += fmt::format("a b c w{} w{}\n", line % 7, line % 9);
    folder.write("train.txt", text);
    folder.write("dev.txt", "a b c\n");
    folder.write("config.yaml", R"(
data: {train: {source: train.txt, target: train.txt}, dev: {source: dev.txt, target: dev.txt}}
vocab: {type: word}
model: {layers: 1, d_model: 32, d_ff: 32, attention: {heads: 2}}
train: {steps: 1, batch_tokens: 4096, schedule: {type: constant}}
decode: {beam: 1}
)");
  }

  double peak_of(std::vector<std::string> words) {
    words.insert(words.end(), {"--threads=1", fmt::format("--out=out-{}", ++runs)});
    return require_exit(Running(words, {.folder = folder.path()}).wait()).peak_megabytes;
  }

  TempFolder folder;
  std::string text;
  int runs = 0;
};

TEST_CASE_METHOD(MemoryTrial, "one long pair does not pad its batch", "[cli][memory]") {
  std::vector<std::string> words{"train", "config.yaml",
                                 "--set=model.attention={score: additive, normalizer: entmax15}"};
  if (GENERATE(false, true)) words.emplace_back("--plain");
  const double before = peak_of(words);
  folder.write("train.txt", fmt::format("{}{}\n", text, fmt::join(std::string(250, 'a'), " ")));
  // Padded, one tensor of the tanh layer would take 2,800 MB.
  CHECK(peak_of(words) < before + 150);
}

TEST_CASE_METHOD(MemoryTrial, "a table of distances costs only what is used", "[cli][memory]") {
  const auto peak_at = [&](int limit) {
    return peak_of(
        {"train", "config.yaml",
         fmt::format("--set=model.attention={{positions: relative, max_distance: {}}}", limit)});
  };
  CHECK(peak_at(10'000) < peak_at(16) + 100);
}

TEST_CASE_METHOD(MemoryTrial, "a study's memory does not grow with its systems", "[cli][memory]") {
  const auto peak_with = [&](int systems) {
    std::vector<int> widths(systems);
    std::iota(widths.begin(), widths.end(), 8);
    folder.write("study.yaml", fmt::format("{{base: config.yaml, seeds: [1], systems: {{a: {{grid: "
                                           "{{model.d_ff: {}}}}}}}}}",
                                           widths));
    return peak_of({"study", "study.yaml"});
  };
  CHECK(peak_with(20) < 1.2 * peak_with(2));
}

TEST_CASE_METHOD(MemoryTrial, "a study says which run ran out of memory", "[cli][memory]") {
  // The weights take 50 MB, and each layer's activations 840 MB.
  folder.write("study.yaml",
               "{base: config.yaml, seeds: [1], systems: {a: {set: {model.d_ff: 100000}}}}");
  // Each limit makes another allocation fail, which may be one inside a library.
  const std::string kilobytes = GENERATE("500000", "650000", "700000");
  const Outcome outcome =
      run_attnlab({"-c", R"(ulimit -d "$1" && exec "$0" study study.yaml --out s --threads 1)",
                   ATTNLAB_PROGRAM, kilobytes},
                  {.folder = folder.path(), .program = "/bin/sh"});
  CHECK(outcome.code == 1);
  CHECK(count_in(outcome.err, "error: a/seed-1: out of memory") == 1);
}

TEST_CASE("running out of memory ends with a message", "[cli][memory]") {
  const TempFolder folder;
  folder.write("long", std::string(50'000'000, '\n'));
  // Each line takes 32 bytes, on both sides.
  const Outcome outcome =
      run_attnlab({"-c", R"(ulimit -d 1000000 && exec "$0" score long -i long)", ATTNLAB_PROGRAM},
                  {.folder = folder.path(), .program = "/bin/sh"});
  CHECK(outcome.code == 1);
  CHECK(outcome.err == "error: out of memory\n");
}

}  // namespace
}  // namespace attnlab::testing
