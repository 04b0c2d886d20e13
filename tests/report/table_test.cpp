#include <attnlab/report/table.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::report {
namespace {

TEST_CASE("columns line up, also under wide characters", "[report]") {
  const Table table{{{"Name", false}, {"BLEU"}}, {{"猫猫猫", "1.5"}, {"é", "10.25"}}, {"Note"}};
  CHECK(to_text(table) == "Name     BLEU\n------  -----\n猫猫猫    1.5\né       10.25\n\nNote\n");
}

TEST_CASE("users' text stays text in Markdown", "[report]") {
  const Table table{{{"N"}}, {{"<script> a|b 50% & _x_ scaled_dot\n*"}}, {"[a](b)"}};
  const std::string markdown = to_markdown(table);
  CHECK(markdown.ends_with(
      "-: |\n| &lt;script\\> a\\|b 50% &amp; \\_x\\_ scaled_dot \\* |\n\n- \\[a\\](b)\n"));
}

}  // namespace
}  // namespace attnlab::report
