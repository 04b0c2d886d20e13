// tests/stored holds a study as each format's first release wrote it. Never write one again: every
// later release must pass these tests on it as it is.
#include <cli/program.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

struct StoredStudy {
  StoredStudy() {
    std::filesystem::copy(ATTNLAB_SOURCE_DIR "/tests/stored/format-1", folder.path(),
                          std::filesystem::copy_options::recursive);
  }

  Outcome succeed(std::vector<std::string> words, const std::string& input = "") const {
    words.emplace_back("--threads=1");
    Outcome outcome = require_exit(run_attnlab(words, {.input = input, .folder = folder.path()}));
    CHECK_THAT(outcome.err, !ContainsSubstring("warning"));
    return outcome;
  }

  TempFolder folder;
};

TEST_CASE_METHOD(StoredStudy, "a stored run translates, and resumes", "[stored]") {
  const std::string run = GENERATE("out/transformer/seed-1", "out/rnn/seed-1");
  const auto check_reverses = [&] {
    CHECK(succeed({"translate", run}, "a b c d\nd d a\nc a e b\n").out ==
          "d c b a\na d d\nb e a c\n");
  };
  check_reverses();
  const Outcome longer =
      succeed({"train", run + "/config.yaml", "--out", run, "--set=train.steps=1210"});
  CHECK_THAT(longer.err, ContainsSubstring("resuming after update 1200"));
  CHECK(nlohmann::json::parse(folder.read(run + "/result.json")).at("updates") == 1210);
  check_reverses();
}

TEST_CASE_METHOD(StoredStudy, "a stored study gives its report, and is not trained again",
                 "[stored]") {
  const auto stored = nlohmann::json::parse(folder.read("out/results.json")).flatten();
  succeed({"report", "out"});
  CHECK_THAT(succeed({"study", "study.yaml", "--out=out"}).err,
             ContainsSubstring("nothing is left to train"));
  const auto rebuilt = nlohmann::json::parse(folder.read("out/results.json"));
  for (const auto& [field, value] : stored.items()) {
    CAPTURE(field);
    const nlohmann::json::json_pointer path(field);
    REQUIRE(rebuilt.contains(path));
    // Flattening makes an empty map null.
    if (field.find("/runs/") == std::string::npos || value.is_null()) continue;
    CHECK(rebuilt.at(path) == value);
  }
}

}  // namespace
}  // namespace attnlab::testing
