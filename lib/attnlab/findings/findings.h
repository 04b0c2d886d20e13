#pragma once

#include <attnlab/findings/results.h>

#include <string>
#include <vector>

// A study in prose.
namespace attnlab::findings {

/// A few plain sentences on what the tests show in the leading metric: what is better than its
/// baseline, what is worse and what is unresolved. Empty if nothing was tested.
std::vector<std::string> findings_of(const Results& results);

/// How the results were made, as a paragraph for a paper.
std::string method_of(const Results& results);

}  // namespace attnlab::findings
