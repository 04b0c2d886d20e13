#include <attnlab/base/files.h>
#include <attnlab/translate/translator.h>
#include <run/file_run.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

namespace attnlab::testing::damage {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Has the same shapes as a FileRun, but other words, weights and settings.
const FileRun& stranger() {
  static const FileRun run;
  static const RunResult result = [] {
    run.files.write("train.src", "x y z\ny z\nz x x y\ny\n");
    return run.execute({"train.seed=2", "model.attention.heads=2", "decode.max_length_extra=0"});
  }();
  return run;
}

void take_strangers(const FileRun& run, const std::string& file) {
  run.files.write("run/" + file, stranger().files.read("run/" + file));
}

void cut_in_half(const FileRun& run, const std::string& file) {
  const std::string bytes = run.files.read("run/" + file);
  run.files.write("run/" + file, bytes.substr(0, bytes.size() / 2));
}

std::string messages_of_loading(const FileRun& run) {
  run.files.write("messages", "");
  const log::FileSink sink(run.files / "messages");
  load_run_model(run.folder, {});
  return run.files.read("messages");
}

TEST_CASE("a file that is lost, cut short or another run's is named and made again", "[run]") {
  const std::string file =
      GENERATE("model.safetensors", "vocab.model", "result.json", "test/news.hyp");
  CAPTURE(file);
  const FileRun run;
  run.execute();
  const std::string bytes = run.files.read("run/" + file);
  const std::string outcome = run.outcome();
  SECTION("lost") { std::filesystem::remove(run.folder.path / file); }
  SECTION("cut short") { cut_in_half(run, file); }
  SECTION("foreign") { take_strangers(run, file); }
  CHECK_THAT(run.messages_of(), ContainsSubstring(file == "vocab.model" ? "vocabulary is" : file));
  CHECK((run.files.read("run/" + file) == bytes));
  CHECK(run.outcome() == outcome);
  CHECK_THAT(run.messages_of(),
             ContainsSubstring("already finished") && !ContainsSubstring("warn"));
}

TEST_CASE("a run without its record is taken as it is, and mended all the same", "[run]") {
  const std::string file =
      GENERATE("record.json", "model.safetensors", "result.json", "test/news.hyp");
  CAPTURE(file);
  const FileRun run;
  run.execute();
  const std::string outcome = run.outcome();
  if (file != "record.json") std::filesystem::remove(run.folder.record());
  cut_in_half(run, file);
  CHECK_THAT(run.messages_of(), !ContainsSubstring("update 1"));
  CHECK(run.outcome() == outcome);
  take_strangers(run, "vocab.model");
  CHECK_THROWS_WITH(load_run_model(run.folder, {}), ContainsSubstring("vocab.model is not the"));
}

TEST_CASE("a checkpoint vouches for a run whose record is lost, but only on the same data",
          "[run]") {
  const FileRun run;
  run.execute();
  for (const auto& file : {run.folder.record(), run.folder.result()}) std::filesystem::remove(file);
  CHECK(run.standing() == Standing::unfinished);
  run.files.write("train.tgt", "A\nB\nC\nA\n");
  CHECK_THROWS_WITH(run.execute(), ContainsSubstring("what it was trained on"));
}

TEST_CASE("a record with one wrong digit does not pass it on to the result", "[run]") {
  const FileRun run;
  run.execute();
  std::string record = run.files.read("run/record.json");
  run.files.write("run/record.json",
                  record.replace(record.find("\"updates\": 4"), 12, "\"updates\": 5"));
  CHECK_THAT(run.messages_of(), ContainsSubstring("record.json is damaged"));
  CHECK(run.execute().updates == 4);
}

TEST_CASE("a config that is cut short anywhere never gets defaults for what it lost", "[run]") {
  const FileRun run;
  run.execute();
  const std::string config = run.files.read("run/config.yaml");
  const std::string record = run.files.read("run/record.json");
  for (size_t end = config.find('\n'); end + 1 < config.size(); end = config.find('\n', end + 1)) {
    run.files.write("run/config.yaml", config.substr(0, end + 1));
    run.files.write("run/record.json", record);
    CHECK(config::to_yaml(saved_config(run.folder)) == config);
    std::filesystem::remove(run.folder.record());
    CHECK_THROWS_AS(saved_config(run.folder), InputError);
  }
  run.files.write("run/record.json", record);
  CHECK_THAT(messages_of_loading(run), ContainsSubstring("config.yaml is gone or cut short"));
  run.execute();
  CHECK(run.files.read("run/config.yaml") == config);
}

TEST_CASE("an edited config or model is used with a warning, and is never destroyed", "[run]") {
  const FileRun run;
  run.execute();
  CHECK(messages_of_loading(run).empty());
  for (const char* file : {"config.yaml", "model.safetensors"}) take_strangers(run, file);
  CHECK_THAT(messages_of_loading(run), ContainsSubstring("heads was 4 and is now 2") &&
                                           ContainsSubstring("model.safetensors was edited"));
  run.execute();
  for (const std::string file : {"config.yaml", "model.safetensors"}) {
    CHECK((run.files.read("run/earlier/" + file) == stranger().files.read("run/" + file)));
  }
  CHECK(messages_of_loading(run).empty());
}

TEST_CASE("deleting the record makes a deliberate edit the run's own", "[run]") {
  const FileRun run;
  const double loss = run.execute().dev_loss;
  take_strangers(run, "model.safetensors");
  std::filesystem::remove(run.folder.record());
  std::filesystem::remove_all(run.folder.path / "test");
  CHECK_THAT(run.messages_of(), ContainsSubstring("has been changed"));
  CHECK(run.execute().dev_loss != loss);
  CHECK((run.model_bytes() == stranger().model_bytes()));
  CHECK(messages_of_loading(run).empty());
}

TEST_CASE("what cannot be made again is named, and the scores stay", "[run]") {
  const std::string file = GENERATE("model.safetensors", "metrics.jsonl");
  const FileRun run;
  const std::string result = to_json(run.execute());
  std::filesystem::remove_all(run.folder.checkpoints());
  cut_in_half(run, file);
  CHECK_THAT(run.messages_of(), ContainsSubstring(file + " is"));
  CHECK(run.files.read("run/result.json") == result);
}

TEST_CASE("another run's checkpoint is not resumed from", "[run]") {
  const FileRun run;
  const FileRun fresh;
  run.execute({"train.steps=3"});
  take_strangers(run, "checkpoints/update-0000004.safetensors");
  CHECK_THAT(run.messages_of({"train.steps=6"}),
             ContainsSubstring("it is another run's") && ContainsSubstring("after update 3"));
  fresh.execute({"train.steps=6"});
  CHECK(run.outcome() == fresh.outcome());
}

}  // namespace
}  // namespace attnlab::testing::damage
