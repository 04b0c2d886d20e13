#pragma once

#include <attnlab/config/section.h>
#include <attnlab/tasks/tasks.h>
#include <attnlab/text/table_file.h>

#include <compare>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace attnlab::corpus {

/// A source file, and a file for each reference.
struct ParallelFiles {
  std::filesystem::path source;
  std::vector<std::filesystem::path> targets;

  auto operator<=>(const ParallelFiles&) const = default;
};

using text::TableFile;
using PartFiles = std::variant<ParallelFiles, TableFile>;

/// The user's own files.
struct FileData {
  PartFiles train;
  PartFiles dev;
  std::vector<PartFiles> tests;  ///< In the order of `DataSettings::test_sets`.
};

/// A corpus that a manifest in data/ describes.
struct NamedData {
  std::string corpus;  ///< Such as "multi30k/tok".
  std::string source;  ///< A language code.
  std::string target;
};

using tasks::Part;
using tasks::TaskData;

/// The `data` section.
struct DataSettings {
  /// Empty if the config names no data: a model can be described without it.
  std::variant<std::monostate, FileData, NamedData, TaskData> origin;
  std::vector<std::string> test_sets;  ///< Each is safe as a file's name, and none is "dev".
  int64_t max_length = 256;            ///< Pieces on either side of a training pair.
  Location location;
};

/// Touches no files.
DataSettings read_data_settings(config::Section data);

}  // namespace attnlab::corpus
