#pragma once

#include <attnlab/text/records.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace attnlab::text {

/// How many of `lines` make the first chunk. Chunks bound the memory that translating takes.
size_t first_chunk_size(std::span<const std::string> lines);

/// Reads a file or pipe a chunk at a time. When a pipe or terminal pauses, the chunk ends there, so
/// that whoever writes a line and waits gets an answer.
class LineChunks {
 public:
  /// It gives the first field of each record. The path "-" means the standard input.
  explicit LineChunks(const RecordFile& file);
  ~LineChunks();
  LineChunks(const LineChunks&) = delete;
  LineChunks& operator=(const LineChunks&) = delete;

  /// Empty at the end. A faulty line throws InputError, after the lines before it were given.
  std::vector<std::string> next();

  /// Whether the input is known to end with the lines that were given.
  bool is_done() const;

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;  ///< Shared with the thread that reads ahead.
  bool may_pause_;
};

}  // namespace attnlab::text
