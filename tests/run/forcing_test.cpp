#include <attnlab/analysis/forced_scores.h>
#include <run/file_run.h>
#include <support/refusal.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numbers>

namespace attnlab::testing::forcing_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

const std::string all_three = "evaluate.metrics=[bits_per_byte, accuracy]";

TEST_CASE("loss and bits per byte are of the references, and need no translation", "[forcing]") {
  const FileRun run;
  run.files.write("news.src", "a b\nc\nb b\n");
  run.files.write("news.tgt", "B A\n\nB É\n");
  const RunResult result = run.execute({all_three});
  double nats = 0;
  for (const ForcedScore& one : force_translations(load_run_model(run.folder, run.options.runtime),
                                                   {"", {"a b", "b b"}}, {"", {"B A", "B É"}}))
    nats -= one.log_probability;
  const auto& scores = result.scores.at("news").metrics;
  CHECK(scores.size() == 3);
  CHECK_THAT(scores.at("loss").value, WithinRel(nats / 6, 1e-5));
  CHECK_THAT(scores.at("bits_per_byte").value, WithinRel(nats / std::numbers::ln2 / 7, 1e-5));
  CHECK_THAT(scores.at("bits_per_byte").signature, ContainsSubstring("unknown:1|smoothing:0.1"));
  const auto& dev = result.scores.at("dev").metrics;
  CHECK_THAT(dev.at("loss").value, WithinRel(result.dev_loss, 1e-6));
  CHECK_THAT(dev.at("accuracy").value, WithinRel(100 * result.dev_accuracy, 1e-9));
  CHECK_FALSE(exists(run.folder.hypotheses("news")));
  CHECK(run.standing({all_three}) == Standing::finished);
}

TEST_CASE("losses are made again if they are lost, and outlast the weights", "[forcing]") {
  const FileRun run;
  const RunResult first = run.execute();
  const std::string losses = run.files.read("run/test/news.loss");
  run.files.write("run/test/news.loss", "1\t1\t1\t1\n");
  CHECK(run.execute() == first);
  CHECK(run.files.read("run/test/news.loss") == losses);

  std::filesystem::remove(run.folder.model());
  std::filesystem::remove_all(run.folder.checkpoints());
  CHECK(run.execute({all_three}).scores.at("news").metrics.at("loss") ==
        first.scores.at("news").metrics.at("loss"));
}

TEST_CASE("a run can validate by accuracy", "[forcing]") {
  const FileRun run;
  CHECK_THAT(run.messages_of({"train.validate_by=accuracy"}), ContainsSubstring("dev accuracy"));
  CHECK(run.execute({"train.validate_by=accuracy"}).scores.at("dev").metrics.contains("accuracy"));
}

TEST_CASE("a run of no updates has its start's weights, and its start's smoothing", "[forcing]") {
  const FileRun start;
  const RunResult trained = start.execute({"train.label_smoothing=0.3"});
  const std::vector<std::string> untouched{"train.steps=0",
                                           "train.init_from=" + start.folder.path.string()};
  const FileRun same;
  const RunResult result = same.execute(untouched);
  CHECK(result.updates == 0);
  CHECK(same.model_bytes() == start.model_bytes());
  CHECK(result.scores.at("news") == trained.scores.at("news"));
  CHECK(same.standing(untouched) == Standing::finished);

  const FileRun narrowed;
  std::vector<std::string> with_window = untouched;
  with_window.insert(with_window.end(),
                     {"model.attention.window=sliding", "model.attention.radius=1"});
  CHECK(narrowed.execute(with_window).dev_loss != trained.dev_loss);
  CHECK(same.execute({"train.steps=2", untouched.back()}).updates == 2);
}

TEST_CASE("a test set that dev or training mostly has is refused, unless that is meant",
          "[overlap]") {
  const FileRun run;
  const std::string must_be_new = "data.test.news.seen=false";
  CHECK_THAT(refusal([&] { run.execute({must_be_new}); }),
             ContainsSubstring("4 of the 4 pairs") && ContainsSubstring("in dev too"));
  run.files.write("dev.src", "c\n");
  run.files.write("dev.tgt", "C\n");
  run.files.write("news.src", "a  b c\nb c\nc b\n");
  run.files.write("news.tgt", "C B A\nC B \nB C\n");
  CHECK_THAT(refusal([&] { run.execute({must_be_new}); }),
             ContainsSubstring("2 of the 3 pairs") && ContainsSubstring("in training too"));
  CHECK_FALSE(exists(run.folder.model()));
  CHECK(run.execute().scores.at("news").seen == 2);
}

TEST_CASE("a smaller overlap is counted, and the other lines are scored alone", "[overlap]") {
  const FileRun run;
  run.files.write("news.src", "b c\nb c\nc b\n");
  run.files.write("news.tgt", "C B\nC C\nB C\n");
  const std::vector<std::string> keys{"data.test.news.seen=false", "evaluate.metrics=[chrf]"};
  const SetScores mixed = run.execute(keys).scores.at("news");
  CHECK(mixed.seen == 1);
  CHECK(read_result(run.folder.result()).scores.at("news") == mixed);

  run.files.write("news.src", "b c\nc b\n");
  run.files.write("news.tgt", "C C\nB C\n");
  const SetScores alone = run.execute(keys).scores.at("news");
  CHECK(alone.seen == 0);
  CHECK(mixed.unseen.at("chrf") == alone.metrics.at("chrf").value);
  CHECK_THAT(mixed.unseen.at("loss"), WithinRel(alone.metrics.at("loss").value, 1e-5));
}

}  // namespace
}  // namespace attnlab::testing::forcing_tests
