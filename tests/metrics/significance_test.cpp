// The expected p-values and intervals in this file are SciPy's.

#include <attnlab/base/error.h>
#include <attnlab/metrics/significance.h>
#include <attnlab/metrics/student.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

namespace attnlab::metrics {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

/// The mean of one number for each sentence. For a mean, the jackknife gives the textbook variance,
/// so the test reduces to the textbook t-tests.
class SentenceMean final : public Metric {
 public:
  SentenceMean() : Metric({}) {}
  double score(std::span<const double> totals) const override { return totals[0] / totals[1]; }
  std::string name() const override { return "mean"; }

 private:
  std::string settings(References) const override { return ""; }
  size_t width() const override { return 2; }
  std::u32string segment(std::u32string_view line) const override { return std::u32string(line); }
  void count(std::u32string_view, std::span<const std::u32string>,
             std::span<double>) const override {}
};

Statistics run_of(const std::vector<double>& values) {
  Statistics run(values.size(), 2);
  for (size_t sentence = 0; sentence < values.size(); ++sentence) {
    run.row(sentence)[0] = values[sentence];
    run.row(sentence)[1] = 1;
  }
  return run;
}

/// Runs that vary by seed but not by sentence.
Runs flat_runs(const std::vector<double>& scores) {
  Runs runs;
  for (const double score : scores) runs.push_back(run_of(std::vector(4, score)));
  return runs;
}

std::vector<TestedDifference> compare_two(const Runs& system, const Runs& baseline) {
  return compare_systems(SentenceMean(), std::vector{system, baseline},
                         std::vector<Comparison>{{.system = 0, .baseline = 1}});
}

void check_difference(const TestedDifference& found, double p, double low, double high) {
  CHECK_THAT(found.p, WithinRel(p, 1e-6));
  CHECK_THAT(found.low, WithinRel(low, 1e-6));
  CHECK_THAT(found.high, WithinRel(high, 1e-6));
}

TEST_CASE("Student's distribution has the right tails at any degrees of freedom") {
  const auto [t, freedom, p, critical] = GENERATE(table<double, double, double, double>({
      {0.1, 1, 0.936548965, 12.70620474},
      {2, 1.5, 0.224188330, 6.01666310},
      {-2.5, 3.7, 0.0718220229, 2.86752071},
      {1.96, 999, 0.0502734627, 1.96234146},
      {12, 8, 2.14386675e-06, 2.30600414},
      {1, 1e6, 0.317310750, 1.95996636},
  }));
  CHECK_THAT(student_two_sided_p(t, freedom), WithinRel(p, 1e-7));
  CHECK_THAT(student_critical_value(0.05, freedom), WithinRel(critical, 1e-7));
}

TEST_CASE("when only seeds vary, the comparison is Welch's t-test") {
  const auto found = compare_two(flat_runs({31, 33, 32.5}), flat_runs({30, 29.5, 31, 28}));
  check_difference(found[0], 0.0336372489, 0.294739131, 4.78859420);
  CHECK_THAT(describe_test(found),
             ContainsSubstring("over seeds") && !ContainsSubstring("one run"));
}

TEST_CASE("with one run on each side, the comparison is the paired t-test and says so") {
  const auto found = compare_two({run_of({3, 5, 4, 9, 7, 6})}, {run_of({2, 5, 1, 6, 8, 3})});
  check_difference(found[0], 0.0912671265, -0.347722112, 3.34772211);
  CHECK_THAT(describe_test(found), ContainsSubstring("cannot show"));
}

TEST_CASE("a single run against several is tested with their deviation") {
  const auto found = compare_two(flat_runs({31, 33, 32.5}), flat_runs({28}));
  check_difference(found[0], 0.0740740741, -1.00447835, 9.33781168);
  CHECK_THAT(describe_test(found), ContainsSubstring("assumed to vary"));
}

TEST_CASE("identical outputs give p = 1, in any order or number") {
  const Statistics first = run_of({0.1, 0.7, 0.3});
  const Statistics second = run_of({0.2, 0.9, 0.4});
  CHECK(compare_two({first}, {first})[0].p == 1);
  CHECK(compare_two({first, first, first}, {first})[0].p == 1);
  CHECK(compare_two({first, second, second}, {second, second, first})[0].p == 1);
}

TEST_CASE("the same gap on each of four sentences is no stronger than four coin tosses") {
  CHECK(compare_two(flat_runs({2}), flat_runs({1}))[0].p == 2.0 / 16);
}

TEST_CASE("Holm's correction spans comparisons against several baselines") {
  // The last system failed: it has no runs and no comparison names it.
  const std::vector<Runs> systems{flat_runs({31, 33, 32.5}), flat_runs({30, 29.5, 31, 28}),
                                  flat_runs({28}), Runs{}};
  const std::vector<Comparison> comparisons{{0, 2}, {1, 1}, {0, 1}, {1, 0}};
  const std::vector<TestedDifference> found = compare_systems(SentenceMean(), systems, comparisons);
  CHECK_THAT(found[0].p_adjusted, WithinRel(2 * 0.0740740741, 1e-6));
  CHECK(found[1].p_adjusted == 1);
  CHECK_THAT(found[2].p_adjusted, WithinRel(4 * 0.0336372489, 1e-6));
  CHECK(found[3].p_adjusted == found[2].p_adjusted);
}

TEST_CASE("the detectable gap is (t(0.975) + t(0.8)) standard errors") {
  // The six gaps have a standard error of 0.718795, and t has 5 degrees of freedom.
  const auto found = compare_two({run_of({3, 5, 4, 9, 7, 6})}, {run_of({2, 5, 1, 6, 8, 3})});
  CHECK_THAT(found[0].detectable, WithinRel((2.570582 + 0.919544) * 0.718795, 1e-5));
}

TEST_CASE("the remedy for an open comparison is the larger source of its noise") {
  CHECK(compare_two(flat_runs({31, 33, 32.5}), flat_runs({30, 29.5, 31}))[0].needs_seeds);
  const Statistics first = run_of({3, 5, 4, 9, 7, 6});
  const Statistics second = run_of({2, 5, 1, 6, 8, 3});
  CHECK_FALSE(compare_two({first, first, first}, {second, second, second})[0].needs_seeds);
  CHECK(compare_two({first}, {second})[0].needs_seeds);
}

TEST_CASE("a data set that is given twice adds no evidence to the mean") {
  const Runs system{run_of({3, 5, 4, 9, 7, 6}), run_of({4, 5, 6, 9, 7, 8})};
  const Runs baseline{run_of({2, 5, 1, 6, 8, 3}), run_of({2, 4, 1, 5, 8, 3})};
  const TestedDifference once = compare_two(system, baseline)[0];
  const std::vector<Suite> twice{{system, system}, {baseline, baseline}};
  check_difference(compare_suites(SentenceMean(), twice, std::vector<Comparison>{{0, 1}})[0],
                   once.p, once.low, once.high);
}

TEST_CASE("data sets weigh alike in their mean, whatever their sizes") {
  const std::vector<Suite> suites{{{run_of({3, 5, 4, 9, 7, 6})}, {run_of({10, 14})}},
                                  {{run_of({2, 5, 1, 6, 8, 3})}, {run_of({1, 3})}}};
  const auto found = compare_suites(SentenceMean(), suites, std::vector<Comparison>{{0, 1}});
  CHECK_THAT(found[0].delta, WithinRel((1.5 + 10) / 2, 1e-9));
  // The two gaps have variances of 31/60 and 1, with 5 degrees of freedom and 1.
  const double variance = (31.0 / 60 + 1) / 4;
  const double freedom = std::pow(31.0 / 60 + 1, 2) / (std::pow(31.0 / 60, 2) / 5 + 1);
  CHECK_THAT(found[0].p, WithinRel(student_two_sided_p(5.75 / std::sqrt(variance), freedom), 1e-9));
}

TEST_CASE("one sentence is too few to compare on") {
  CHECK_THROWS_AS(compare_two({run_of({1})}, {run_of({2})}), InputError);
}

TEST_CASE("a slope through two groups is Welch's test of their gaps, over their distance") {
  const std::vector<Course> systems{{{{run_of({1, 4, 3, 6})}, {run_of({3, 5, 7})}}, {1, 3}},
                                    {{{run_of({1, 2, 3, 4})}, {run_of({0, 0, 0})}}, {1, 3}}};
  // The gaps have means 1 and 5, whose variances are 1/3 and 4/3: 3 degrees of freedom.
  const TestedDifference found =
      compare_slopes(SentenceMean(), systems, std::vector<Comparison>{{0, 1}}).at(0);
  const double margin = 3.18244631 * std::sqrt(5.0 / 12);
  check_difference(found, 0.0533627227, 2 - margin, 2 + margin);
}

TEST_CASE("a slope is that of least squares, and counts how it varies by seed") {
  const std::vector<double> places{0, 1, 5};
  const std::vector<Course> systems{
      {{flat_runs({9, 0}), flat_runs({9, 0}), flat_runs({23, 28})}, places},
      {{flat_runs({1, 2}), flat_runs({1, 2}), flat_runs({1, 2})}, places}};
  // The seeds' slopes are 3 and 6, so t is 3 with one degree of freedom.
  const TestedDifference found =
      compare_slopes(SentenceMean(), systems, std::vector<Comparison>{{0, 1}}).at(0);
  check_difference(found, 0.204832765, 4.5 - (1.5 * 12.70620474), 4.5 + (1.5 * 12.70620474));
}

}  // namespace
}  // namespace attnlab::metrics
