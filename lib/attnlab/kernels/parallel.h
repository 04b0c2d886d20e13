#pragma once

#include <attnlab/kernels/matrix.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace attnlab::kernels {

/// How many threads to use for `work`, counted roughly in vector-loop elements. 1 inside a part.
int parts_for(int64_t work);

/// Runs `body(part)` for each part, a thread each. Kernels called from a part stay on its thread.
void run_parts(int parts, const std::function<void(int)>& body);

struct Interval {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool holds(int64_t index) const { return index >= begin && index < end; }
};

/// One part's share of [0, count), cut at multiples of `grain`. Shares are fixed, so that sums
/// repeat exactly and consecutive kernels find their rows in the same core's cache.
Interval share(int64_t count, int part, int parts, int64_t grain = 16);

/// Jobs whose results do not depend on who does them. A part does its own share and then helps the
/// others, since cores are seldom equally fast.
class Jobs {
 public:
  Jobs(int64_t count, int parts);

  /// Calls `body(job)` until none is left.
  void drain(int part, const std::function<void(int64_t)>& body);

 private:
  struct alignas(64) Queue {
    std::atomic<int64_t> next;
    int64_t end = 0;
  };
  std::vector<Queue> queues_;
};

/// The size, up to `largest`, of the blocks that cut `rows` into equally many for each part.
int64_t block_rows(int64_t rows, int parts, int64_t largest);

/// Runs `body` on shares of `rows` rows that cost `width` each.
void for_rows(int64_t rows, int64_t width, const std::function<void(Interval)>& body);

/// Aligned memory that grows on demand and keeps no contents. Meant to be `thread_local`.
class Scratch {
 public:
  void* bytes(int64_t count);
  float* floats(int64_t count) { return static_cast<float*>(bytes(count * 4)); }
  Matrix matrix(Element type, int64_t rows, int64_t columns) {
    return {bytes(rows * columns * size_of(type)), type, rows, columns, columns};
  }

 private:
  struct Release {
    void operator()(void* block) const;
  };
  std::unique_ptr<void, Release> block_;
  int64_t capacity_ = 0;
};

/// Runs `body(part, sums)` with `count` zeroed floats for each part, and returns their totals,
/// added in the parts' order. They last until the thread's next call.
std::span<float> sum_parts(int parts, int64_t count, const std::function<void(int, float*)>& body);

}  // namespace attnlab::kernels
