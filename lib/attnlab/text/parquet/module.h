#pragma once

#include <cstddef>
#include <string>
#include <vector>

// libparquet brings in a hundred shared libraries, which would slow every start. So it is linked
// only to a module, which is loaded when a Parquet file is first read.
namespace attnlab::text {

/// Any call throws a std::exception if the file is damaged.
class ParquetFile {
 public:
  virtual ~ParquetFile() = default;

  /// The dotted names of the columns that hold one text or number a row.
  virtual std::vector<std::string> names() const = 0;

  /// Goes back to the first row. From here on it reads only these places in `names`.
  virtual void start(const std::vector<size_t>& places) = 0;

  /// Gives a cell for each place, empty for a null; or returns false at the end.
  virtual bool next(std::vector<std::string>& cells) = 0;
};

}  // namespace attnlab::text

/// The caller owns the result.
extern "C" attnlab::text::ParquetFile* attnlab_open_parquet(const char* path);
