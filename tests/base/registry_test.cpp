#include <attnlab/base/registry.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

TEST_CASE("a name or an alias cannot be taken again, in any letter case", "[registry]") {
  Registry<int> registry;
  registry.add("additive", 1);
  registry.add_alias("concat", "additive");
  for (const char* name : {"additive", "Additive", "concat", "CONCAT"}) {
    CHECK_THROWS_AS(registry.add(name, 2), std::logic_error);
    CHECK_THROWS_AS(registry.add_alias(name, "additive"), std::logic_error);
  }
  CHECK(registry.names() == std::vector<std::string>{"additive"});
}

}  // namespace
}  // namespace attnlab::testing
