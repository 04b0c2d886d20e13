#pragma once

#include <attnlab/findings/results.h>

#include <functional>
#include <string>
#include <vector>

// A study in prose.
namespace attnlab::findings {

/// A few plain sentences on what the tests show in the leading metric and in loss: what is better
/// than its baseline, what is worse and what is unresolved. Empty if nothing could be tested.
std::vector<std::string> findings_of(const Results& results);

/// What was trained, on what and for how long, in a few sentences.
std::vector<std::string> setup_of(const Results& results);

/// A sentence for each group of systems of which `predicate` says the same, after "was" or "were".
/// It may say nothing.
std::vector<std::string> say_of_systems(const Results& results,
                                        const std::function<std::string(const System&)>& predicate);

/// How the results were made, as a paragraph for a paper.
std::string method_of(const Results& results);

}  // namespace attnlab::findings
