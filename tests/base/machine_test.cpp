#include <attnlab/base/machine.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

TEST_CASE("the threads of one core count as one core") {
  const TempFolder system;
  for (const char* processor : {"cpu0", "cpu2"}) {
    system.write(std::string(processor) + "/topology/thread_siblings_list", "0,2\n");
  }
  system.write("cpu1/topology/thread_siblings_list", "1,3\n");
  CHECK(count_physical_cores({0, 1, 2}, system.path()) == 2);
  CHECK(count_physical_cores({0, 2}, system.path()) == 1);
  CHECK(count_physical_cores({7, 8, 9}, system.path()) == 3);
}

}  // namespace
}  // namespace attnlab::testing
