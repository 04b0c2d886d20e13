#pragma once

#include <attnlab/text/formats.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

// What the first rows of a table show of its header and its columns. The verdicts do not depend on
// which columns a command reads, so that all commands keep the same rows.
namespace attnlab::text {

inline constexpr size_t sampled_rows = 100;

enum class IsHeader : uint8_t { no, perhaps, yes };

IsHeader is_header(const Columns& row, std::span<const Columns> below);

/// The start of a table, of JSON records or of a Parquet file.
struct TableSample {
  Location where;
  Columns names;  ///< Empty without a header.
  std::vector<Columns> rows;
};

/// The place of each wanted column, from 0. `place_of` finds those that the user stated. Throws
/// InputError if the sample does not show which `auto_source` or `auto_target` is.
std::vector<size_t> place_columns(const Columns& wanted, const TableSample& sample,
                                  const std::function<size_t(const std::string&)>& place_of);

}  // namespace attnlab::text
