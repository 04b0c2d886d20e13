#include <attnlab/metrics/chrf.h>
#include <attnlab/models/model.h>
#include <attnlab/run/building.h>
#include <attnlab/run/estimate.h>
#include <attnlab/text/lines.h>
#include <fmt/ranges.h>
#include <run/file_run.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a run's result counts its work, and running it again does none", "[run]") {
  const FileRun run;
  CHECK(run.standing() == Standing::empty);
  const RunResult result = run.execute();
  CHECK(result.updates == 4);
  CHECK(result.epochs == 2);
  CHECK(result.target_tokens == 28);
  CHECK(result.dev_perplexity == Catch::Approx(std::exp(result.dev_loss)));
  CHECK(result.fused.at("source"));
  CHECK(std::ranges::count(run.files.read("run/test/news.hyp"), '\n') == 4);

  CHECK(run.standing() == Standing::finished);
  std::filesystem::remove_all(run.folder.checkpoints());
  CHECK(to_json(run.execute()) == to_json(result));
  CHECK_FALSE(std::filesystem::exists(run.folder.checkpoints()));
}

TEST_CASE("every test line is translated, and scored against its raw reference", "[run]") {
  const FileRun run;
  std::string long_line;
  for (int word = 0; word < 1100; ++word) long_line += "a ";
  run.files.write("news.src", "b c\n\n" + long_line + "\nb\n");
  const std::vector<std::string> references{"C €", "B", "A", "unseen B"};
  run.files.write("news.tgt", fmt::format("{}\n", fmt::join(references, "\n")));
  const RunResult result = run.execute({"decode.max_length_ratio=0"});
  const auto lines = text::read_lines(run.folder.hypotheses("news"));
  REQUIRE(lines.size() == 4);
  CHECK(lines[1].empty());
  CHECK(result.scores.at("news").metrics.at("chrf").value ==
        metrics::Chrf({}).corpus_score(lines, std::vector<std::vector<std::string>>{references}));
  // Six words, and the unknown and end tokens, of the 8,000 that were asked for.
  CHECK(load_run_model(run.folder, run.options.runtime).model->output().weight.size(0) == 8);
}

TEST_CASE("a setting that the run is too short for draws a warning", "[run]") {
  const auto log_of = [](const std::string& assignment) {
    const FileRun run;
    run.execute({"train.validate_every=1", assignment});
    return run.files.read("run/train.log");
  };
  CHECK_THAT(log_of("train.schedule={type: step, after_epochs: 2}"),
             ContainsSubstring("before the first cut"));
  CHECK_THAT(log_of("train.patience=3"), ContainsSubstring("train.patience is 3"));
  CHECK_THAT(log_of("train.schedule={type: plateau, patience: 3}"),
             ContainsSubstring("train.schedule.patience is 3"));
  CHECK_THAT(log_of("train={final: average, checkpoint_every: 2, average_last: 3}"),
             ContainsSubstring("4 updates leave only 2 checkpoints"));
  for (const char* acts : {"train.schedule={type: step, after_epochs: 1}", "train.patience=2",
                           "train={final: average, checkpoint_every: 2, average_last: 2}"}) {
    CHECK_THAT(log_of(acts), !ContainsSubstring("warning: train"));
  }
}

TEST_CASE("dev loss is never smoothed", "[run]") {
  const auto dev_loss = [](const std::string& smoothing) {
    return FileRun()
        .execute({"train.optimizer.lr=1e-12", "train.label_smoothing=" + smoothing})
        .dev_loss;
  };
  CHECK(dev_loss("0.5") == Catch::Approx(dev_loss("0")));
}

TEST_CASE("a dev-only run leaves the test sets unread, and adds them without training", "[run]") {
  FileRun run;
  std::filesystem::rename(run.files / "news.src", run.files / "hidden");
  run.options.dev_only = true;
  const RunResult first = run.execute();
  CHECK_FALSE(first.scores.contains("news"));
  CHECK(run.standing() == Standing::finished);

  std::filesystem::rename(run.files / "hidden", run.files / "news.src");
  std::filesystem::remove_all(run.folder.checkpoints());
  run.options.dev_only = false;
  CHECK(run.standing() == Standing::trained);
  const RunResult second = run.execute();
  CHECK(second.scores.at("news").metrics.at("chrf").value ==
        first.scores.at("dev").metrics.at("chrf").value);  // They are the same text.
  CHECK(second.train_seconds == first.train_seconds);
}

TEST_CASE("other settings or data are refused with the difference, and nothing changes", "[run]") {
  const FileRun run;
  run.execute();
  const std::string before = run.model_bytes() + run.files.read("run/config.yaml");
  CHECK_THROWS_WITH(run.execute({"train.seed=2"}),
                    ContainsSubstring("train.seed was 1 and is now 2"));
  CHECK_THROWS_WITH(run.execute({"train.steps=3"}), ContainsSubstring("train.steps was 4"));
  CHECK_THROWS_WITH(run.execute({"data.max_length=3"}), ContainsSubstring("data.max_length"));
  for (const std::string part : {"train", "dev"}) {
    const std::string text = run.files.read(part + ".tgt");
    run.files.write(part + ".tgt", "A " + text);
    CHECK(run.standing() == Standing::stale);
    CHECK_THROWS_WITH(run.execute(), ContainsSubstring("has changed") &&
                                         ContainsSubstring(part + ".tgt") &&
                                         !ContainsSubstring(".src"));
    run.files.write(part + ".tgt", text);
  }
  CHECK(run.model_bytes() + run.files.read("run/config.yaml") == before);
}

TEST_CASE("the same text in another file is the same data", "[run]") {
  const FileRun run;
  run.execute();
  const auto moved = run.files.write("elsewhere.src", "a b c\r\nb c\r\nc a a b\r\nb");
  CHECK(run.standing({"data.train.source=" + moved.string()}) == Standing::finished);
}

TEST_CASE("raising the length continues a run, unless the schedule depends on it", "[run]") {
  const FileRun extended;
  const FileRun straight;
  extended.execute();
  CHECK(extended.standing({"train.steps=7"}) == Standing::unfinished);
  CHECK(extended.execute({"train.steps=7"}).updates == 7);
  CHECK_THAT(extended.files.read("run/train.log"), ContainsSubstring("resuming after update 4"));
  straight.execute({"train.steps=7"});
  CHECK((extended.model_bytes() == straight.model_bytes()));

  const FileRun linear;
  linear.execute({"train.schedule.type=linear"});
  CHECK_THROWS_WITH(linear.execute({"train.schedule.type=linear", "train.steps=7"}),
                    ContainsSubstring("the schedule depends on the length"));
}

TEST_CASE("a longer run keeps no translation by the shorter one", "[run]") {
  const FileRun run;
  run.execute();
  run.execute({"train.steps=7", "data.test=null"});
  CHECK_FALSE(std::filesystem::exists(run.folder.hypotheses("news")));
}

TEST_CASE("a lost model or result is rebuilt from the last checkpoint", "[run]") {
  const FileRun run;
  const std::string result = to_json(run.execute());
  const std::string model = run.model_bytes();
  SECTION("model") { std::filesystem::remove(run.folder.model()); }
  SECTION("result") { run.files.write("run/result.json", "{"); }
  SECTION("translation") { std::filesystem::remove(run.folder.hypotheses("news")); }
  CHECK(run.standing() == Standing::trained);
  CHECK(to_json(run.execute()) == result);
  CHECK((run.model_bytes() == model));
}

TEST_CASE("a run whose weights were deleted keeps its scores", "[run]") {
  const FileRun run;
  run.files.write("news.src", "a\nb\nc\na\n");  // Or dev's translation would do for it.
  const std::string result = to_json(run.execute());
  std::filesystem::remove(run.folder.model());
  std::filesystem::remove_all(run.folder.checkpoints());
  SECTION("with the checkpoints' folder") {}
  SECTION("from the checkpoints' folder") {
    std::filesystem::create_directory(run.folder.checkpoints());
  }
  CHECK(run.standing() == Standing::finished);
  CHECK(to_json(run.execute()) == result);
  CHECK_THROWS_WITH(load_run_model(run.folder, {}), ContainsSubstring("model.safetensors is gone"));
  std::filesystem::remove(run.folder.path / "test/news.hyp");
  CHECK_THAT(run.messages_of(),
             ContainsSubstring("news.hyp is missing") && ContainsSubstring("already finished"));
  CHECK_THROWS_WITH(run.execute({"evaluate.lowercase=true"}),
                    ContainsSubstring("its weights are gone, so news cannot be translated"));
  CHECK(run.files.read("run/result.json") == result);
  CHECK_FALSE(std::filesystem::exists(run.folder.model()));
}

TEST_CASE("files that no run wrote are not overwritten", "[run]") {
  const FileRun run;
  run.files.write("run/config.yaml", "mine");
  CHECK_THROWS_AS(run.execute(), InputError);
  CHECK(run.files.read("run/config.yaml") == "mine");
}

TEST_CASE("a config that is refused leaves the folder free for its correction", "[run]") {
  const FileRun run;
  CHECK_THROWS_AS(run.execute({"vocab.size=1"}), InputError);
  CHECK(run.execute().updates == 4);
}

TEST_CASE("a locked folder is busy only while its holder lives", "[run]") {
  const FileRun run;
  {
    const RunLock lock(run.folder);
    CHECK_THROWS_AS(run.execute(), RunBusy);
  }
  CHECK(run.execute().updates == 4);
}

TEST_CASE("a dry run estimates the work and writes no run", "[run]") {
  const FileRun run;
  const log::FileSink sink(run.files / "messages");
  const RunConfig config =
      run.config({"train.epochs=50", "train.optimizer.lr=1e9", "train.schedule.warmup=101"});
  const RunEstimate estimate = estimate_run(config, InputReader(false).read(config), run.options);
  CHECK_THAT(run.files.read("messages"), ContainsSubstring("inside the warm-up"));
  CHECK(estimate.updates == 100);
  CHECK(estimate.seconds > 0);
  CHECK_FALSE(std::filesystem::exists(run.folder.path));
  CHECK(estimate.parameters == run.execute().parameters);
}

TEST_CASE("a run is scored only in the metrics that were asked for, and in loss", "[run]") {
  const FileRun run;
  const RunResult result = run.execute({"evaluate.metrics=[exact]"});
  CHECK(result.scores.at("dev").metrics.size() == 2);
  CHECK(result.scores.at("dev").metrics.contains("loss"));
  CHECK(result.scores.at("dev").metrics.contains("exact"));
  CHECK(read_result(run.folder.result()) == result);
}

TEST_CASE("the evaluate section decides how a run is scored", "[run]") {
  const RunResult result = FileRun().execute({"evaluate.tokenize=none", "evaluate.lowercase=true"});
  CHECK_THAT(result.scores.at("dev").metrics.at("bleu").signature,
             ContainsSubstring("tok:none") && ContainsSubstring("case:lc"));
  CHECK_THAT(result.scores.at("dev").metrics.at("chrf").signature, ContainsSubstring("case:lc"));
}

TEST_CASE("impossible configs are refused before any work", "[run]") {
  const FileRun run;
  CHECK_THROWS_WITH(run.config({"model.tie_embeddings=all", "vocab.joint=false"}),
                    ContainsSubstring("needs one vocabulary"));
  CHECK_THROWS_WITH(run.config({"train.patience=2", "train.schedule={type: plateau, patience: 2}"}),
                    ContainsSubstring("before the rate is ever cut"));
  CHECK_THROWS_WITH(run.config({"decode.length_penalty={type: power, alpha: 0}"}),
                    ContainsSubstring("decode.length_penalty.type"));
  CHECK_THROWS_WITH(run.config({"format=3"}), ContainsSubstring("newer attnlab"));
  const RunConfig huge =
      run.config({"model.layers=200", "model.d_model=32768", "model.d_ff=65536"});
  CHECK_THROWS_WITH(describe_model(*huge.settings, run.options.runtime),
                    ContainsSubstring("GB of memory"));
}

}  // namespace
}  // namespace attnlab::testing
