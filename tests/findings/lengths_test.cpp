#include <attnlab/findings/lengths.h>
#include <findings/invented_study.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <numeric>

namespace attnlab::findings::lengths_tests {
namespace {

auto trends(const Results& results, size_t system) {
  return results.score(results.systems[system], "test")->trends;
}

TEST_CASE("text without spaces is measured in characters", "[findings]") {
  CHECK(lengths_of({"我喜欢猫。", "猫"}).counts == std::vector<size_t>{5, 1});
  CHECK(lengths_of({"I like cats.", "Cats"}).counts == std::vector<size_t>{3, 1});
}

TEST_CASE("a system that fails only on long sentences has a falling trend", "[findings]") {
  InventedStudy study;
  study.add("whole", "", 0);
  study.add("whole", "", 0);
  study.add("same", "whole", 0);
  study.add("short", "whole", 30);
  const Results results = study.report();
  CHECK(trends(results, 0).empty());
  CHECK(trends(results, 1).at("source").p == 1);
  // All 100 points are lost between 4 words and 8.
  const metrics::TestedDifference found = trends(results, 2).at("source");
  CHECK(found.delta == Catch::Approx(-250));
  CHECK(found.is_significant());
  CHECK(study.folder.read("report.html").find("250.00") != std::string::npos);

  study.state.length_groups = {9};
  CHECK(trends(study.tested(), 2).empty());
}

TEST_CASE("lines that training has too make no trend with length", "[findings]") {
  InventedStudy study;
  study.add("whole", "", 0);
  study.add("whole", "", 0);
  study.add("short", "whole", 30).result.provenance.train = "own";
  study.state.length_groups = {6};
  const auto has_trend_after = [&](const std::string& training, size_t lines) {
    std::vector<size_t> seen(lines);
    std::iota(seen.begin(), seen.end(), 0);
    study.text.seen = {{training, seen}};
    archive_text(study.text, "hash", study.folder.path());
    return !trends(study.report(), 1).empty();
  };
  // Ten short sentences are too few for a trend.
  CHECK_FALSE(has_trend_after("own", 20));
  CHECK(study.folder.read("report.html").find("without the 20 that training has too: 10, 30.") !=
        std::string::npos);
  CHECK(study.folder.read("figures/bleu-by-length-test.svg").find("that training lacks") !=
        std::string::npos);
  CHECK(has_trend_after("of no run in the figure", 20));
  CHECK(has_trend_after("own", 60));
}

}  // namespace
}  // namespace attnlab::findings::lengths_tests
