#include <cli/moved_run.h>
#include <cli/tiny_study.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstring>
#include <nlohmann/json.hpp>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("attention draws its own translation, or a given one", "[analysis]") {
  const MovedRun& moved = moved_run();
  const std::string source = "the dog sees a cat .";
  CHECK(moved.run("attention", {"--source", source, "-o", "own.svg"}).out ==
        moved.translate({}, source).out);
  CHECK_THAT(moved.folder.read("own.svg"), ContainsSubstring("decoder, layer 1, head 2"));
  moved.run("attention", {"--source", source, "--target", "der Hund", "-o", "given.JSON"});
  const auto map = nlohmann::json::parse(moved.folder.read("given.JSON")).at("maps").at(2);
  CHECK(map.at("queries").dump() == R"(["▁der","▁Hund","</s>"])");
  CHECK(map.at("weights").at(1).at(2).size() == 7);
  check_refusal(moved.run("attention", {"--source", source, "-o", "map.png"}), {"map.png", ".svg"});
  check_refusal(moved.run("attention", {"--source", " ", "-o", "map.svg"}), {"blank"});
  check_refusal(moved.run("attention", {"--source", "caf\xE9", "-o", "map.svg"}),
                {"--source", "UTF-8"});
}

TEST_CASE("attention saves the maps of a file's sentences as it draws each", "[analysis]") {
  const MovedRun& moved = moved_run();
  const std::string sources = "a cat sees the dog .\n\nthe dog sees a cat .\n";
  moved.folder.write("many", sources);
  moved.folder.write("theirs", "der Hund\n\nder Hund\n");
  CHECK(moved.run("attention", {"many", "-o", "own.safetensors"}).out ==
        moved.translate({}, sources).out);
  moved.run("attention", {"many", "theirs", "-o", "given.safetensors"});
  moved.run("attention",
            {"--source", "the dog sees a cat .", "--target", "der Hund", "-o", "one.json"});

  const std::string bytes = moved.folder.read("given.safetensors");
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof(length));
  const auto header = nlohmann::json::parse(bytes.substr(sizeof(length), length));
  CHECK(header.size() == (2 * 3) + 1);
  CHECK(header.at("3.source.1").at("shape").dump() == "[2,3,7]");
  const size_t end = header.at("3.source.1").at("data_offsets").at(1);
  float last = 0;
  std::memcpy(&last, &bytes.at(sizeof(length) + length + end - sizeof(last)), sizeof(last));
  const auto drawn = nlohmann::json::parse(moved.folder.read("one.json")).at("maps").at(2);
  CHECK(last == drawn.at("weights").back().back().back().get<float>());
  const auto sentences =
      nlohmann::json::parse(header.at("__metadata__").at("sentences").get<std::string>());
  CHECK(sentences.at(1).at("line") == 3);
  CHECK(sentences.at(1).at("target_pieces") == drawn.at("queries"));
  check_refusal(moved.run("attention", {"many", "-o", "map.svg"}), {".safetensors"});
}

TEST_CASE("force scores each pair of lines, or names the one that it cannot", "[analysis]") {
  const MovedRun& moved = moved_run();
  moved.folder.write("sources", "the dog sees a cat .\n");
  moved.folder.write("targets", "der\tHund\r\n");
  CHECK(moved.run("force", {"sources", "targets"}).out.ends_with("\tder Hund\n"));
  const auto forced =
      nlohmann::json::parse(moved.run("force", {"sources", "targets", "--json"}).out);
  CHECK(forced.at("piece_log_probabilities").size() == 3);
  moved.folder.write("three", moved.references);
  check_refusal(moved.run("force", {"sources", "three"}), {"sources has 1", "three has 3"});
  moved.folder.write("long",
                     fmt::format("{}", fmt::join(std::vector<std::string>(16'385, "der"), " ")));
  check_refusal(moved.run("force", {"sources", "long"}), {"long:1", "over 16384 pieces"});
}

TEST_CASE("heads names the dev text if it is gone", "[analysis]") {
  const MovedRun& moved = moved_run();
  check_refusal(moved.run("heads", {}), {"/en"});
}

TEST_CASE("heads measures each head of a study's run against that run's dev scores", "[analysis]") {
  const TinyStudy study("systems: {a: {}}");
  study.finish();
  const std::string run = study.folder / "out/a/seed-1";
  const auto found =
      nlohmann::json::parse(run_attnlab({"heads", run, "--threads=1", "--json"}).out);
  const nlohmann::json result = study.systems()[0].at("runs").at(0);
  CHECK(found.at("dev_loss") == result.at("dev_loss"));
  CHECK(found.at("dev_score") == result.at("scores").at("dev").at("bleu"));
  CHECK(found.at("heads").size() == 6);
  const std::string table = run_attnlab({"heads", run, "--threads=1"}).out;
  for (const nlohmann::json& head : found.at("heads")) {
    const double loss = head.at("loss_delta");
    const double bleu = head.at("score_delta");
    CHECK_THAT(table, ContainsSubstring(fmt::format("{:+.4f}", loss)) &&
                          ContainsSubstring(fmt::format("{:+.2f}", bleu)));
  }
  CHECK_THAT(run_attnlab({"heads", run, "--threads=1", "--no-bleu"}).out,
             ContainsSubstring("dev loss") && !ContainsSubstring("BLEU"));
}

}  // namespace
}  // namespace attnlab::testing
