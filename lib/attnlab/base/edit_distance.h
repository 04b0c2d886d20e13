#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace attnlab {

/// Whether swapping two neighbours counts as one edit.
enum class Swaps : uint8_t { no, yes };

/// The fewest insertions, deletions and substitutions that turn one sequence into the other.
template <Swaps swaps, typename Sequence>
size_t edit_distance(const Sequence& from, const Sequence& to) {
  // The last three rows of the table of distances between their prefixes.
  std::vector<size_t> older(to.size() + 1), old(to.size() + 1), row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t taken = 1; taken <= from.size(); ++taken) {
    older.swap(old);
    old.swap(row);
    row[0] = taken;
    for (size_t column = 1; column <= to.size(); ++column) {
      const size_t replaced = old[column - 1] + (from[taken - 1] == to[column - 1] ? 0 : 1);
      row[column] = std::min({replaced, old[column] + 1, row[column - 1] + 1});
      if (swaps == Swaps::yes && taken > 1 && column > 1 && from[taken - 1] == to[column - 2] &&
          from[taken - 2] == to[column - 1]) {
        row[column] = std::min(row[column], older[column - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace attnlab
