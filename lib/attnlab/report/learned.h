#pragma once

#include <attnlab/report/figures.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace attnlab::report {

/// One parameter of the formula of one attention, after training.
struct LearnedValues {
  std::string name;
  std::string site;
  int64_t layer = 1;  ///< From 1.
  double first = 0;   ///< What it started from.
  bool per_head = false;
  size_t entries = 1;         ///< Above 1 for a table.
  std::vector<float> values;  ///< [heads or 1, entries]
};

/// A grid for each parameter, with a row for each site and layer. A number has a column for each
/// head; a table has one for each entry, and a row for each head. `all` must not be empty.
Figure learned_figure(const std::string& system, const std::vector<LearnedValues>& all);

}  // namespace attnlab::report
