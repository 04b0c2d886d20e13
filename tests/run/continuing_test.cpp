#include <run/file_run.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

namespace attnlab::testing::continuing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a run goes on under a change that leaves its past alone", "[run]") {
  const std::string change = GENERATE("train.checkpoint_every=3", "train.log_every=1",
                                      "train.patience=9", "train.micro_batch_tokens=4096");
  CAPTURE(change);
  const std::string often = "train.validate_every=2";
  const FileRun run;
  run.execute({often});
  CHECK(run.standing({often, change}) == Standing::finished);
  CHECK_THAT(run.messages_of({often, change, "train.steps=8"}),
             ContainsSubstring("resuming after update 4"));
  const FileRun fresh;
  fresh.execute({often, change, "train.steps=8"});
  CHECK(run.outcome() == fresh.outcome());
}

TEST_CASE("more patience continues a run that stopped early, and less is refused", "[run]") {
  // The dev set contradicts the training text, so it soon gets worse.
  const auto keys = [](int patience) {
    return std::vector<std::string>{"train={steps: 400, validate_every: 2, optimizer: {lr: 0.02}}",
                                    "train.patience=" + std::to_string(patience)};
  };
  const FileRun run;
  const FileRun fresh;
  for (const FileRun* one : {&run, &fresh}) one->files.write("dev.tgt", "A A\nA\nC C\nA C\n");
  const RunResult first = run.execute(keys(2));
  REQUIRE(first.stopped_early);
  CHECK_THROWS_WITH(run.execute(keys(1)), ContainsSubstring("may have stopped sooner"));
  CHECK(run.execute(keys(4)).updates > first.updates);
  fresh.execute(keys(4));
  CHECK(run.outcome() == fresh.outcome());
}

TEST_CASE("a change to the validations or checkpoints that made the model is refused", "[run]") {
  const FileRun best;
  best.execute({"train.checkpoint_every=2"});
  CHECK(best.standing({"train.checkpoint_every=1"}) == Standing::finished);
  CHECK_THROWS_WITH(best.execute({"train.checkpoint_every=2", "train.validate_every=1"}),
                    ContainsSubstring("validation decides the weights"));

  const FileRun last;
  last.execute({"train.checkpoint_every=2", "train.final=last"});
  CHECK(last.standing({"train.checkpoint_every=1", "train.final=last"}) == Standing::finished);

  const FileRun mean;
  const std::string average = "train={final: average, average_last: 2}";
  mean.execute({average, "train.checkpoint_every=2"});
  CHECK(mean.standing({average, "train.checkpoint_every=1"}) == Standing::stale);
  CHECK(mean.standing({average, "train.checkpoint_every=1", "train.steps=9"}) ==
        Standing::unfinished);
}

TEST_CASE("a finished run that is made longer is kept, as a run, beside the new one", "[run]") {
  const FileRun run;
  run.execute();
  const std::string model = run.model_bytes();
  const std::string result = run.files.read("run/result.json");
  run.execute({"train.steps=7"});
  const RunFolder kept{run.folder.path / "earlier/update-4"};
  CHECK((run.files.read(kept.model()) == model));
  CHECK(to_json(execute_run(run.config(), kept, run.options)) == result);
}

TEST_CASE("a finished run without an intact checkpoint is not made longer", "[run]") {
  const FileRun run;
  run.execute();
  const std::string before = run.outcome();
  SECTION("deleted") { std::filesystem::remove_all(run.folder.checkpoints()); }
  SECTION("damaged") { run.files.write("run/checkpoints/update-0000004.safetensors", "half"); }
  CHECK_THROWS_WITH(run.execute({"train.steps=7"}), ContainsSubstring("no intact checkpoint"));
  CHECK(run.outcome() == before);
}

TEST_CASE("a run that saved no training leaves its folder free for other settings", "[run]") {
  const FileRun run;
  CHECK_THROWS_WITH(run.execute({"train.optimizer.lr=1e9"}), ContainsSubstring("diverged"));
  CHECK(run.execute({"vocab.joint=false"}).updates == 4);
  CHECK_FALSE(load_run_model(run.folder, {}).vocabularies.joint());
}

}  // namespace
}  // namespace attnlab::testing::continuing
