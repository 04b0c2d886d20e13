#include <attnlab/base/log.h>
#include <attnlab/study/worker.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <system_error>

namespace attnlab::testing::workers {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

StudyWorker shell(const std::string& script, std::string_view input = "") {
  return {{"/bin/sh", "-c", script}, input, "a/seed-1"};
}

StudyWorker::Exit exit_of(StudyWorker&& worker) {
  while (true) {
    if (const auto exit = worker.poll(20ms)) return *exit;
  }
}

TEST_CASE("a worker gets all its input, and both its streams join the log") {
  const TempFolder folder;
  const log::FileSink sink(folder / "log");
  const std::string input(1'000'000, 'a');
  CHECK(exit_of(shell("echo $(wc -c); echo warning: late >&2", input)).code == 0);
  CHECK_THAT(folder.read("log"), ContainsSubstring("a/seed-1: 1000000") &&
                                     ContainsSubstring("warning: a/seed-1: late"));
}

TEST_CASE("a worker that fails gives its error, its code or its signal") {
  const auto refused = exit_of(shell("echo error: no >&2; echo never >&2; exit 2"));
  CHECK(refused.code == 2);
  CHECK(refused.cause == "no\nnever");
  CHECK(exit_of(shell("exit 3")).cause == "its process exited with 3");
  const auto killed = exit_of(shell("kill -KILL $$"));
  CHECK(killed.code == 1);
  CHECK_THAT(killed.cause, ContainsSubstring("ended by a signal: Killed"));
  CHECK_THROWS_AS(StudyWorker({"/no/such/program"}, "", ""), std::system_error);
}

TEST_CASE("a worker that is dropped is asked to stop, and gets the time to save") {
  const TempFolder folder;
  {
    StudyWorker worker = shell(fmt::format(
        "cd '{}'; trap 'sleep 0.1; : >saved; exit' TERM; : >ready; while :; do sleep 0.01; done",
        folder.path().string()));
    while (!std::filesystem::exists(folder / "ready")) REQUIRE_FALSE(worker.poll(1ms));
  }
  CHECK(std::filesystem::exists(folder / "saved"));
}

}  // namespace
}  // namespace attnlab::testing::workers
