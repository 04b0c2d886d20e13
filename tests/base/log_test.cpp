#include <attnlab/base/log.h>
#include <attnlab/base/progress.h>
#include <support/files.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing {
namespace {

TEST_CASE("a log file is appended to while its sink lives, even when quiet", "[log]") {
  const TempFolder folder;
  const bool was_quiet = log::quiet();
  log::set_quiet(true);
  {
    const log::FileSink sink(folder.write("train.log", "earlier\n"));
    log::info("update {} of {}", 1, "{}");
  }
  log::info("later");
  log::set_quiet(was_quiet);
  CHECK(folder.read("train.log").starts_with("earlier\n"));
  CHECK_THAT(folder.read("train.log"), Catch::Matchers::EndsWith(" update 1 of {}\n"));
}

TEST_CASE("a note that is given once reaches each run's log once", "[log]") {
  const TempFolder folder;
  for (const char* name : {"first.log", "second.log"}) {
    const log::FileSink sink(folder / name);
    log::once(log::Level::info, "a note");
    log::once(log::Level::info, "a note");
    CHECK_THAT(folder.read(name), Catch::Matchers::EndsWith(" a note\n"));
    CHECK(std::ranges::count(folder.read(name), '\n') == 1);
  }
}

TEST_CASE("a duration is rounded before it is split into units", "[log]") {
  CHECK(format_duration(42.4) == "42s");
  CHECK(format_duration(59.6) == "1m 00s");
  CHECK(format_duration(7830) == "2h 10m");
}

}  // namespace
}  // namespace attnlab::testing
