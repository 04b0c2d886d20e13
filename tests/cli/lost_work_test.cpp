#include <attnlab/base/random.h>
#include <cli/tiny_run.h>
#include <cli/tiny_study.h>
#include <sys/stat.h>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <chrono>
#include <csignal>
#include <thread>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a run that is killed at ten random moments ends as an undisturbed one", "[resume]") {
  const std::string model = GENERATE(tiny_transformer, tiny_rnn);
  const TinyRun calm(model, 900);
  calm.finish();

  const TinyRun killed(model, 900);
  Random random(1);
  for (int kill = 0; kill < 10; ++kill) {
    Running process = killed.start();
    if (kill == 0) {
      wait_until([&] { return std::filesystem::exists(killed.folder / "out/record.json"); });
    } else {
      killed.wait_for_a_save();
      std::this_thread::sleep_for(std::chrono::microseconds(random.below(30'000)));
    }
    process.signal(SIGKILL);
    REQUIRE(process.wait().code == 128 + SIGKILL);
  }
  killed.folder.write("out/checkpoints/.attnlab-1-0.tmp", "half a checkpoint");
  CHECK_THAT(killed.finish(), ContainsSubstring("resuming after update"));
  CHECK((killed.weights() == calm.weights()));
  CHECK(killed.column("update") == calm.column("update"));
  CHECK(killed.column("loss") == calm.column("loss"));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(killed.folder / "out")) {
    CHECK(entry.path().extension() != ".tmp");
  }
}

TEST_CASE("Ctrl-C, SIGTERM, a second process and a full disk cost a run nothing", "[resume]") {
  const TinyRun calm(tiny_transformer, 600);
  calm.finish();

  const TinyRun run(tiny_transformer, 600);
  for (const int signal : {SIGINT, SIGTERM}) {
    Running process = run.start();
    run.wait_for_a_save();
    process.signal(SIGSTOP);
    check_refusal(run.start().wait(), {"another process"});
    process.signal(signal);
    process.signal(SIGCONT);
    const Outcome outcome = process.wait();
    CHECK(outcome.code == 1);
    const int saved = std::stoi(run.newest_checkpoint().substr(std::string("update-").size()));
    CHECK_THAT(outcome.err, ContainsSubstring("after update " + std::to_string(saved) + ", which"));
  }

  // A limit on a file's size, under a checkpoint's, fails a write as a full disk does.
  const std::string last_good = run.newest_checkpoint();
  std::vector<std::string> limited = TinyRun::command();
  limited.insert(limited.begin(),
                 {"-c", R"(trap "" XFSZ; ulimit -f 40; exec "$0" "$@")", ATTNLAB_PROGRAM});
  const Outcome full = run_attnlab(limited, {.folder = run.folder.path(), .program = "bash"});
  CHECK(full.code == 1);
  CHECK_THAT(full.err, ContainsSubstring(".safetensors: cannot write: File too large"));
  CHECK(run.newest_checkpoint() == last_good);

  run.finish();
  CHECK((run.weights() == calm.weights()));
}

TEST_CASE("a run trains although the cache folder cannot be made", "[resume]") {
  const TinyRun run(tiny_rnn, 2);
  const Outcome outcome = run_attnlab(
      TinyRun::command(),
      {.folder = run.folder.path(),
       .environment = {{"XDG_CACHE_HOME", "/dev/null"}, {"TMPDIR", run.folder.path()}}});
  INFO(outcome.err);
  CHECK(outcome.code == 0);
}

const std::string six_runs =
    "seeds: [1, 2, 3]\nsystems:\n  a: {set: {train.steps: 500, train.checkpoint_every: 20}}\n"
    "  b: {set: {train.steps: 200}}";

/// How often a process started the run from its first update, and how often one finished it.
std::pair<int, int> starts_and_ends(const TinyStudy& study, const std::string& run) {
  const std::string log = study.folder.read("out/" + run + "/train.log");
  return {count_in(log, " parameters, ") - count_in(log, "resuming after"),
          count_in(log, "test: BLEU")};
}

void check_each_run_done_once(const TinyStudy& study) {
  for (const nlohmann::json& system : study.systems()) {
    CHECK(system.at("runs").size() == 3);
    for (const nlohmann::json& run : system.at("runs")) {
      CAPTURE(run.at("dir"));
      CHECK(starts_and_ends(study, run.at("dir")) == std::pair(1, 1));
    }
  }
}

TEST_CASE("two processes share out a study, and both print all of it", "[resume][study]") {
  const std::string jobs = GENERATE("1", "2");
  const TinyStudy study(six_runs);
  Running first = study.start({"--jobs", jobs}, jobs);
  Running second = study.start({"--jobs", jobs}, jobs);
  const Outcome one = first.wait();
  const Outcome other = second.wait();
  INFO(one.err << other.err);
  CHECK((one.code == 0 && other.code == 0));
  CHECK(one.out == other.out);
  for (const Outcome& outcome : {one, other}) CHECK(count_in(outcome.err, "test: BLEU") > 0);
  CHECK(count_in(one.err + other.err, "learning the vocabulary") == 1);
  check_each_run_done_once(study);
}

TEST_CASE("a study's process leaves a held run alone, and takes it over from the dead",
          "[resume][study]") {
  const TinyStudy study(six_runs);
  Running doomed = study.start();
  wait_until([&] { return count_in(doomed.messages(), "update 40,") > 0; });
  doomed.signal(SIGSTOP);

  CHECK_THAT(study.finish({"--no-wait"}).out, ContainsSubstring("2, 1 pending"));
  Running heir = study.start();
  wait_until([&] { return count_in(heir.messages(), "waiting, to take over") > 0; });
  doomed.signal(SIGKILL);
  const Outcome outcome = heir.wait();
  CHECK(outcome.code == 0);
  CHECK_THAT(outcome.err, ContainsSubstring("resuming after update"));
  check_each_run_done_once(study);
}

const std::string own_files = R"(seeds: [1, 2]
systems:
  a: {set: {train.steps: 500, data: {train: {tsv: train}, dev: {tsv: dev}}}})";

TEST_CASE("runs from before and after an edit of the data never share a table", "[resume][study]") {
  const TinyStudy study(own_files);
  study.folder.write("dev", "a\ta\n");
  study.folder.write("train", "a\ta\n");
  Running process = study.start();
  wait_until([&] { return count_in(process.messages(), " parameters, ") > 0; });
  process.signal(SIGSTOP);
  study.folder.write("train", "a\ta\nb\tb\n");
  process.signal(SIGCONT);
  const Outcome outcome = process.wait();
  CHECK(outcome.code == 2);
  CHECK_THAT(outcome.err, ContainsSubstring("a/seed-1 is stale"));
  CHECK(study.systems()[0].at("runs").size() == 1);
}

TEST_CASE("a study reads a pipe once for all its runs, even under --jobs", "[resume][study]") {
  const TinyStudy study(own_files);
  study.folder.write("dev", "a\ta\n");
  REQUIRE(mkfifo((study.folder / "train").c_str(), S_IRWXU) == 0);
  Running process = study.start({"--jobs=2", "--set=train.steps=2"}, "2");
  study.folder.write("train", "a\ta\n");
  CHECK(process.wait().code == 0);
  CHECK(study.systems()[0].at("runs").size() == 2);
}

}  // namespace
}  // namespace attnlab::testing
