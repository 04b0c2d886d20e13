#include <cli/tiny_run.h>

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <csignal>
#include <cstring>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Starts the run under mpirun, over TCP on loopback. Each rank writes its process id to pid-N.
Running start_ranks(const TinyRun& run, int ranks, const std::vector<std::string>& flags = {},
                    const std::string& shell_words = "") {
  if (std::string(ATTNLAB_MPIRUN).empty()) SKIP("this build has no MPI");
  std::vector<std::string> words = TinyRun::command(flags);
  words.insert(
      words.begin(),
      {"-n", std::to_string(ranks), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
       "sh", "-c", R"(echo $$ >pid-$OMPI_COMM_WORLD_RANK; exec "$0" "$@" )" + shell_words,
       ATTNLAB_PROGRAM});
  return Running(words, {.folder = run.folder.path(),
                         .environment = {{"OMPI_MCA_pml", "ob1"},
                                         {"OMPI_MCA_btl", "self,tcp"},
                                         {"OMPI_MCA_btl_tcp_if_include", "127.0.0.0/8"}},
                         .program = ATTNLAB_MPIRUN});
}

Outcome finish_ranks(const TinyRun& run, int ranks, const std::vector<std::string>& flags = {}) {
  return require_exit(start_ranks(run, ranks, flags).wait());
}

void signal_rank(const TinyRun& run, int rank, int signal) {
  kill(std::stoi(run.folder.read("pid-" + std::to_string(rank))), signal);
}

/// All the numbers of a safetensors file.
std::vector<float> numbers_in(const std::string& file) {
  uint64_t header = 0;
  std::memcpy(&header, file.data(), sizeof header);
  std::vector<float> numbers((file.size() - sizeof header - header) / sizeof(float));
  std::memcpy(numbers.data(), &file[sizeof header + header], numbers.size() * sizeof(float));
  return numbers;
}

template <typename Number>
double largest_gap(const std::vector<Number>& first, const std::vector<Number>& second) {
  REQUIRE(first.size() == second.size());
  double largest = 0;
  for (size_t at = 0; at < first.size(); ++at) {
    largest = std::max<double>(largest, std::abs(first[at] - second[at]));
  }
  return largest;
}

TEST_CASE("ranks make the updates of one process with the same batches", "[mpi]") {
  // With two sentences, one of three ranks has no share. Adam would blow up the rounding error of
  // a gradient that is zero, such as a key bias's.
  const auto [model, ranks, batch] = GENERATE(table<std::string, int, std::string>(
      {{tiny_transformer, 2, "train.batch_tokens=64"}, {tiny_rnn, 3, "train.batch_sentences=2"}}));
  const std::vector<std::string> flags{"--precision=fp32", "--set=model.dropout=0",
                                       "--set=" + batch, "--set=train.clip_norm=1",
                                       "--set=train.optimizer={type: sgd, lr: 0.3}"};
  const TinyRun alone(model, 40);
  alone.finish(flags);
  const TinyRun shared(model, 40);
  const Outcome outcome = finish_ranks(shared, ranks, flags);
  CHECK(largest_gap(numbers_in(shared.weights()), numbers_in(alone.weights())) < 1e-4);
  CHECK(largest_gap(shared.column("loss"), alone.column("loss")) < 1e-4);
  CHECK(largest_gap(shared.column("gradient_norm"), alone.column("gradient_norm")) < 1e-4);
  CHECK(count_in(outcome.out, "test: BLEU") == 1);
  CHECK(nlohmann::json::parse(shared.folder.read("out/result.json"))["provenance"]["ranks"] ==
        ranks);
}

TEST_CASE("a dead rank ends the job, a signal saves it, and it resumes exactly", "[mpi]") {
  const TinyRun calm(tiny_transformer, 500);
  finish_ranks(calm, 2);

  const TinyRun run(tiny_transformer, 500);
  for (const int victim : {0, 1}) {
    Running job = start_ranks(run, 2);
    run.wait_for_a_save();
    signal_rank(run, victim, SIGKILL);
    CHECK(job.wait().code != 0);
  }
  Running job = start_ranks(run, 2);
  run.wait_for_a_save();
  for (const int rank : {1, 0}) signal_rank(run, rank, SIGTERM);
  CHECK_THAT(job.wait().err, ContainsSubstring("which is saved"));

  CHECK_THAT(finish_ranks(run, 2).err, ContainsSubstring("resuming after update"));
  CHECK((run.weights() == calm.weights()));
  CHECK_THAT(finish_ranks(run, 2).err, ContainsSubstring("already finished"));
}

TEST_CASE("ranks that were given different commands refuse to train", "[mpi]") {
  const TinyRun run(tiny_rnn, 2);
  const Outcome outcome = start_ranks(run, 2, {}, "--set=train.seed=$OMPI_COMM_WORLD_RANK").wait();
  CHECK(outcome.code == 2);
  CHECK(count_in(outcome.err, "the command of 1 rank differs") == 1);
  CHECK_FALSE(std::filesystem::exists(run.folder / "out"));
}

TEST_CASE("every rank gets the frozen weights of a fine-tuning", "[mpi]") {
  const TinyRun parent(tiny_transformer, 30);
  parent.finish();
  const std::vector<std::string> flags{"--precision=fp32", "--set=model.dropout=0",
                                       "--set=train.optimizer={type: sgd, lr: 0.3}",
                                       "--set=train.freeze=['*encoder*']",
                                       "--set=train.init_from=" + (parent.folder / "out").string()};
  const TinyRun alone(tiny_transformer, 20);
  alone.finish(flags);
  const TinyRun shared(tiny_transformer, 20);
  finish_ranks(shared, 2, flags);
  CHECK(largest_gap(numbers_in(shared.weights()), numbers_in(alone.weights())) < 1e-4);
}

TEST_CASE("a task of srun is a rank, even if it inherits a terminal's port", "[mpi]") {
  const TinyRun run(tiny_rnn, 2);
  const auto start = [&](const std::string& task, const std::string& script) {
    std::vector<std::string> words = TinyRun::command();
    words.insert(words.begin(), {"-c", script + R"(; exec "$0" "$@")", ATTNLAB_PROGRAM});
    return run_attnlab(words, {.folder = run.folder.path(),
                               .environment = {{"SLURM_PTY_PORT", "1"},
                                               {"SLURM_STEP_NUM_TASKS", "4"},
                                               {"SLURM_PROCID", task}},
                               .program = "sh"});
  };
  // No Slurm joins them here, so each refuses; one that took itself to be alone would train.
  CHECK(start("0", "export SLURM_TASK_PID=$$").code != 0);
  CHECK(start("3", "true").code != 0);
  CHECK_FALSE(std::filesystem::exists(run.folder / "out"));
}

TEST_CASE("under a launcher, a fault in the config is told once", "[mpi]") {
  const TinyRun run(tiny_rnn, 2);
  const Outcome outcome = start_ranks(run, 2, {"--set=model.dropuot=0"}).wait();
  CHECK(outcome.code == 2);
  CHECK(count_in(outcome.err, "unknown key") == 1);
}

}  // namespace
}  // namespace attnlab::testing
