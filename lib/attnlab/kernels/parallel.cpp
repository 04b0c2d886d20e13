#include <attnlab/kernels/elementwise.h>
#include <attnlab/kernels/parallel.h>
#include <omp.h>

#include <algorithm>
#include <bit>
#include <exception>
#include <new>

namespace attnlab::kernels {
namespace {

constexpr int64_t work_per_part = 32768;  // Below this, waking a thread costs more than it saves.
constexpr std::align_val_t cache_line{64};

/// Makes OpenMP, and so oneDNN, see one thread.
class SerialScope {
 public:
  SerialScope() { omp_set_num_threads(1); }
  ~SerialScope() { omp_set_num_threads(threads_); }
  SerialScope(const SerialScope&) = delete;
  SerialScope& operator=(const SerialScope&) = delete;

 private:
  int threads_ = omp_get_max_threads();
};

}  // namespace

int parts_for(int64_t work) {
  return static_cast<int>(std::clamp<int64_t>(work / work_per_part, 1, omp_get_max_threads()));
}

void run_parts(int parts, const std::function<void(int)>& body) {
  if (parts == 1) {
    const SerialScope serial;
    body(0);
    return;
  }
  std::exception_ptr failure;
  // The whole team wakes even for fewer parts: resizing it is slow in some runtimes.
#pragma omp parallel for schedule(static, 1)
  for (int part = 0; part < parts; ++part) {
    try {
      const SerialScope serial;
      body(part);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Interval share(int64_t count, int part, int parts, int64_t grain) {
  const auto edge = [&](int index) {
    if (index == parts) return count;
    return std::min(count, (count * index / parts + grain / 2) / grain * grain);
  };
  return {edge(part), edge(part + 1)};
}

Jobs::Jobs(int64_t count, int parts) : queues_(parts) {
  for (int part = 0; part < parts; ++part) {
    const Interval own = share(count, part, parts, 1);
    queues_[part].next.store(own.begin, std::memory_order_relaxed);
    queues_[part].end = own.end;
  }
}

void Jobs::drain(int part, const std::function<void(int64_t)>& body) {
  for (size_t turn = 0; turn < queues_.size(); ++turn) {
    Queue& queue = queues_[(part + turn) % queues_.size()];
    for (int64_t job = queue.next++; job < queue.end; job = queue.next++) body(job);
  }
}

int64_t block_rows(int64_t rows, int parts, int64_t largest) {
  const int64_t blocks = round_up(divide_up(std::max<int64_t>(rows, 1), largest), parts);
  const int64_t even = divide_up(std::max<int64_t>(rows, 1), blocks);
  return even > 16 ? round_up(even, 32) : static_cast<int64_t>(std::bit_ceil<uint64_t>(even));
}

void for_rows(int64_t rows, int64_t width, const std::function<void(Interval)>& body) {
  const int parts = parts_for(rows * width);
  const int64_t grain = rows >= int64_t{64} * parts ? 16 : 1;
  run_parts(parts, [&](int part) { body(share(rows, part, parts, grain)); });
}

void* Scratch::bytes(int64_t count) {
  if (count > capacity_ || !block_) {
    const int64_t capacity = std::max(count, capacity_ + capacity_ / 2);
    block_.reset(::operator new(capacity, cache_line));
    capacity_ = capacity;
  }
  return block_.get();
}

void Scratch::Release::operator()(void* block) const { ::operator delete(block, cache_line); }

std::span<float> sum_parts(int parts, int64_t count, const std::function<void(int, float*)>& body) {
  thread_local Scratch scratch;
  const Matrix sums = scratch.matrix(Element::f32, parts, round_up(count, 16));
  run_parts(parts, [&](int part) {
    std::fill_n(sums.floats(part), count, 0.0F);
    body(part, sums.floats(part));
  });
  add_column_sums(sums.block(1, parts - 1, 0, count), sums.floats());
  return {sums.floats(), static_cast<size_t>(count)};
}

}  // namespace attnlab::kernels
