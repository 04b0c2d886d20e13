#pragma once

#include <attnlab/study/plan.h>

#include <initializer_list>
#include <string>
#include <vector>

namespace attnlab {

/// Holds each system that uses a plugin to the attention contract, and throws InputError if one
/// fails. A setting that has no effect makes no score wrong, so it only gives a note, as every
/// failure does under `ignore_check`. Returns those notes.
std::vector<std::string> vet_plugins(std::initializer_list<const StudyPlan*> plans,
                                     const StudyOptions& options);

}  // namespace attnlab
