#include <attnlab/text/line_chunks.h>
#include <attnlab/text/paths.h>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace attnlab::text {
namespace {

constexpr std::chrono::milliseconds input_pause{20};

bool fills_chunk(size_t lines, size_t bytes) {
  constexpr size_t most_lines = 2048;
  constexpr size_t most_bytes = size_t{1} << 20U;
  return lines >= most_lines || bytes >= most_bytes;
}

}  // namespace

size_t first_chunk_size(std::span<const std::string> lines) {
  size_t count = 0;
  size_t bytes = 0;
  while (count < lines.size() && !fills_chunk(count, bytes)) bytes += lines[count++].size();
  return count;
}

struct LineChunks::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::string> lines;
  size_t bytes = 0;
  bool ended = false;
  std::exception_ptr fault;

  bool full() const { return fills_chunk(lines.size(), bytes); }

  void fill(RecordReader& reader) {
    for (std::vector<std::string> fields; reader.next(fields);) {
      const std::string& line = fields.front();
      std::unique_lock lock(mutex);
      changed.wait(lock, [this] { return ended || !full(); });
      if (ended) return;
      bytes += line.size();
      lines.push_back(line);
      if (lines.size() == 1 || full()) changed.notify_all();
    }
  }

  void end(std::exception_ptr cause) {
    const std::scoped_lock lock(mutex);
    ended = true;
    fault = std::move(cause);
    changed.notify_all();
  }
};

LineChunks::LineChunks(const RecordFile& file)
    : queue_(std::make_shared<Queue>()),
      may_pause_(reads_once(file.path == "-" ? "/dev/stdin" : file.path)) {
  // Detached, since nothing can wake a thread that waits for a terminal.
  std::thread([queue = queue_, file] {
    try {
      RecordReader reader(file);
      queue->fill(reader);
      queue->end(nullptr);
    } catch (...) {
      queue->end(std::current_exception());
    }
  }).detach();
}

LineChunks::~LineChunks() { queue_->end(nullptr); }

bool LineChunks::is_done() const {
  const std::scoped_lock lock(queue_->mutex);
  return queue_->ended && queue_->lines.empty();
}

std::vector<std::string> LineChunks::next() {
  Queue& queue = *queue_;
  std::unique_lock lock(queue.mutex);
  const auto complete = [&] { return queue.ended || queue.full(); };
  queue.changed.wait(lock, [&] { return complete() || (may_pause_ && !queue.lines.empty()); });
  for (size_t seen = 0; !complete() && queue.lines.size() > seen;) {
    seen = queue.lines.size();
    queue.changed.wait_for(lock, input_pause, complete);
  }
  if (queue.lines.empty() && queue.fault) std::rethrow_exception(queue.fault);
  queue.bytes = 0;
  queue.changed.notify_all();
  return std::exchange(queue.lines, {});
}

}  // namespace attnlab::text
