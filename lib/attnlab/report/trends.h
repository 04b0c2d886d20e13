#pragma once

#include <attnlab/report/results.h>
#include <attnlab/report/table.h>

#include <string>

// Whether a system's difference from its baseline changes with the sentences' length.
namespace attnlab::report {

/// Tests it in the leading metric, for each set and side that has two groups of enough sentences.
/// Holm's correction covers all these tests together.
void test_trends(Results& results);

/// A row for each tested system and side; there may be none.
Table trends_table(const Results& results, const std::string& set);

}  // namespace attnlab::report
