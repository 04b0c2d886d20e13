#include <attnlab/config/load.h>
#include <attnlab/config/parse.h>
#include <attnlab/corpus/parallel_text.h>
#include <attnlab/setup/upgrade.h>
#include <cli/program.h>
#include <cli/tiny_run.h>
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing::formats_tests {
namespace {

TEST_CASE("translate, force and score keep the same rows of a table or a memory") {
  const TinyRun run(tiny_transformer, 2);
  run.finish();
  const auto attnlab = [&](const std::vector<std::string>& arguments,
                           const std::string& input = "") {
    return run_attnlab(arguments, {.input = input, .folder = run.folder.path()});
  };
  const auto output = [&](const std::vector<std::string>& arguments,
                          const std::string& input = "") {
    return require_exit(attnlab(arguments, input)).out;
  };
  const std::string pair = "a b c\tc b\nd\td a a\n";
  const std::string sources = "a b c\nd\n";
  const std::string targets = "c b\nd a a\n";
  run.folder.write("sources", sources);
  run.folder.write("targets", targets);
  run.folder.write("frame.tsv", "\ten\tde\n0\ta b c\tc b\n1\td\td a a\n");
  const std::string translations = output({"translate", "out"}, sources);
  CHECK(output({"translate", "out", "-i", "frame.tsv"}) == translations);
  CHECK(output({"force", "out", "frame.tsv"}) == output({"force", "out", "sources", "targets"}));
  CHECK(output({"score", "frame.tsv", "-m", "exact"}, targets).find("100.00") != std::string::npos);

  check_refusal(attnlab({"translate", "out"}, pair), {"tabs", "--source-column", "--format lines"});
  CHECK(count_in(output({"translate", "out", "--format", "lines"}, pair), "\n") == 2);
  CHECK(output({"translate", "out", "--source-column", "1"}, pair) == translations);

  run.folder.write(
      "memory.tmx",
      fmt::format("<tmx><header srclang='en'/><tu>{1}</tu><tu>{0}{1}</tu><tu>{0}</tu></tmx>",
                  "<tuv lang='en'><seg>a</seg></tuv>", "<tuv lang='de'><seg>x</seg></tuv>"));
  CHECK(output({"translate", "out", "-i", "memory.tmx", "--target-column", "auto"}) ==
        '\n' + output({"translate", "out"}, "a"));
  check_refusal(attnlab({"score", "memory.tmx"}, output({"translate", "out", "-i", "memory.tmx"})),
                {"3 lines", "has 2"});
}

TEST_CASE("score asks whether an odd first row is a header, and takes either answer") {
  const TempFolder folder;
  std::string rows = "Quelle\tZiel\n";
  std::string lines;
  for (int row = 0; row < 6; ++row) {
    rows += fmt::format("a dog runs {0}\tein Hund rennt {0}\n", row);
    lines += fmt::format("ein Hund rennt {}\n", row);
  }
  const std::string table = folder.write("a.tsv", rows);
  check_refusal(run_attnlab({"score", table}, {.input = lines}), {"Quelle", "--no-header"});
  require_exit(run_attnlab({"score", table, "--header"}, {.input = lines}));
  require_exit(run_attnlab({"score", table, "--no-header"}, {.input = "Ziel\n" + lines}));
}

TEST_CASE("a config that a run of format 1 saved reads its files as that run did") {
  const TempFolder folder;
  folder.write("a.xlf",
               "<xliff><trans-unit><source>a<x ctype='lb'/>b</source><target state='new'>"
               "c</target></trans-unit></xliff>");
  folder.write("tabs", "x\ty\nX\ty.\nz\tz\n");
  for (const char* name : {"1.s", "2.s", "1.t", "3.t"}) folder.write(name, "ab\n");
  const std::string yaml = R"(
data:
  train:
    1: {file: a.xlf, format: auto}
    2: {source: tabs, target: tabs}
    3: {source: "*.s", target: "*.t"}
  dev: {hold_out: 1}
  max_length: 256
train: {log_every: 100}
evaluate: {lowercase: false}
)";
  config::Node saved = config::parse_file(folder.write("saved.yaml", "format: 1" + yaml));
  upgrade_config(saved);
  corpus::DataSettings data;
  config::load({*saved.find("data")},
               [&](const config::Section& keys) { data = corpus::read_data_settings(keys); });
  CHECK(corpus::read_part(data.train).sources ==
        std::vector<std::string>{"ab", "x\ty", "X\ty.", "z\tz", "ab", "ab"});
  CHECK_FALSE(data.holds_out_loosely);
  check_refusal(run_attnlab({"data", "inspect", folder.write("new.yaml", yaml)}),
                {"untranslated: keep"});
}

}  // namespace
}  // namespace attnlab::testing::formats_tests
