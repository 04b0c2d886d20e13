#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace attnlab::text {

/// Columns of one tab-separated file. A column is a name in the header row, or a number from 1.
struct TableFile {
  std::filesystem::path path;
  std::string source_column;
  std::string target_column;
  bool header = false;

  auto operator<=>(const TableFile&) const = default;
};

using TakePair = std::function<void(std::string_view source, std::string_view target)>;

/// The number that `column` spells, unless it is a name.
std::optional<size_t> column_number(std::string_view column);

/// Gives the two columns of each row, and returns the first one's line. It reads a file twice, and
/// holds the rows of a pipe.
int64_t stream_table(const TableFile& table, const TakePair& take);

}  // namespace attnlab::text
