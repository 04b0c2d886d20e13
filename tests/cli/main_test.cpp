#include <attnlab/base/version.h>
#include <cli/program.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing::program_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

TEST_CASE("the flags --version and --help answer on stdout") {
  CHECK(Running({"--version"}).wait().out == "attnlab " + std::string(version()) + "\n");
  const Outcome help = run_attnlab({"--help"});
  CHECK(help.code == 0);
  CHECK_THAT(help.out, ContainsSubstring("compare") && ContainsSubstring("score"));
  CHECK_THAT(run_attnlab({"score", "--help"}).out,
             ContainsSubstring("--tokenize") && ContainsSubstring("--quiet"));
}

TEST_CASE("a faulty command line exits with 2 and names the fault") {
  check_refusal(run_attnlab({}), {"name a command"});
  check_refusal(run_attnlab({"scroe"}), {R"("scroe")", "score"});
  check_refusal(run_attnlab({"score"}), {"REF", "attnlab score --help"});
  check_refusal(run_attnlab({"score", "ref", "--lowercas"}), {"--lowercas"});
}

TEST_CASE("output that cannot be written is a failure") {
  if (!std::filesystem::exists("/dev/full")) SKIP("this system has no /dev/full");
  const Outcome outcome = Running({"--version"}, {.output = "/dev/full"}).wait();
  CHECK(outcome.code == 1);
  CHECK_THAT(outcome.err, StartsWith("error: ") && ContainsSubstring("standard output"));
}

}  // namespace
}  // namespace attnlab::testing::program_tests
