#pragma once

#include <attnlab/findings/results.h>

// Whether a system's difference from its baseline changes with the sentences' length.
namespace attnlab::findings {

/// A slope is given for so many words, or characters.
inline constexpr double trend_length = 10;

/// Tests it in the leading metric, for each set and side that has two groups of enough sentences.
/// Holm's correction covers all these tests together.
void test_trends(Results& results);

}  // namespace attnlab::findings
