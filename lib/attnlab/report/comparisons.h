#pragma once

#include <attnlab/report/results.h>

#include <string>
#include <vector>

// Which of a study's scores can be compared, and the tests between them.
namespace attnlab::report {

/// Whether both systems have a score, of the same text and under the same settings of the metric.
bool comparable(const Results& results, const System& first, const System& second,
                const std::string& set, const std::string& metric);

/// Compares every other system with this one. Throws InputError if there is no such system.
void set_baseline(Results& results, const std::string& name);

/// Tests each system against its baseline on each set, as far as there is evidence. For each
/// metric, Holm's correction covers all these tests together.
void test_differences(Results& results);

/// Names the test, and says what it cannot show. Empty if nothing was tested.
std::string describe_tests(const Results& results);

enum class Verdict : uint8_t { untested, unresolved, better, worse };

/// How a system stands against its baseline on a set, in the leading metric.
Verdict verdict_of(const Results& results, const System& system, const std::string& set);

/// Whether a system has a rival on a set in the leading metric, and none with a better mean.
bool is_best(const Results& results, const System& system, const std::string& set);

/// Systems whose translations of a set can be set side by side.
struct Cohort {
  std::string set;
  std::string name;  ///< For files; with ".2" and so on if systems read the set in different ways.
  const SetText* text = nullptr;
  std::vector<const System*> systems = {};
};

/// The cohorts of the systems that have evidence, set after set. They point into `results`.
std::vector<Cohort> cohorts_of(const Results& results);

}  // namespace attnlab::report
