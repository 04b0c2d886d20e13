#include <attnlab/kernels/adam.h>
#include <attnlab/kernels/parallel.h>

#include <algorithm>
#include <numeric>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes the whole unit again for each instruction set.
#include <attnlab/kernels/simd-inl.h>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

void adam_range(AdamArrays arrays, AdamConstants c, Interval range) {
  for_chunks(range.size(), [&](Chunk local) ATTNLAB_INLINED {
    const Chunk chunk = local + range.begin;
    const Vector weight = load(arrays.weight, chunk);
    const Vector gradient =
        hn::MulAdd(load(arrays.gradient, chunk), splat(c.gradient_scale), weight * splat(c.l2));
    Vector mean = load(arrays.mean, chunk);
    Vector square = load(arrays.square, chunk);
    mean = hn::MulAdd(gradient - mean, splat(c.mean_rate), mean);
    square = hn::MulAdd(hn::MulSub(gradient, gradient, square), splat(c.square_rate), square);
    const Vector step = mean / hn::MulAdd(hn::Sqrt(square), splat(c.square_scale), splat(c.eps));
    store(hn::NegMulAdd(step, splat(c.step_size), weight * splat(c.shrink)), arrays.weight, chunk);
    store(mean, arrays.mean, chunk);
    store(square, arrays.square, chunk);
    store(zeros(), arrays.gradient, chunk);
  });
}

double square_range(const float* values, Interval range) {
  constexpr int64_t block_length = 1024;  // Short enough for float32 sums to stay accurate.
  double total = 0;
  for (int64_t first = range.begin; first < range.end; first += block_length) {
    Vector squares = zeros();
    for_chunks(std::min(block_length, range.end - first), [&](Chunk chunk) ATTNLAB_INLINED {
      const Vector value = load(values + first, chunk);
      squares = hn::MulAdd(value, value, squares);
    });
    total += lane_sum(squares);
  }
  return total;
}

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace attnlab::kernels {

HWY_EXPORT(adam_range);
HWY_EXPORT(square_range);

void adam_step(std::span<const AdamArrays> arrays, const AdamConstants& constants) {
  int64_t count = 0;
  for (const AdamArrays& one : arrays) count += one.count;
  const int parts = parts_for(count);
  run_parts(parts, [&](int part) {
    for (const AdamArrays& one : arrays) {
      HWY_DYNAMIC_DISPATCH(adam_range)(one, constants, share(one.count, part, parts));
    }
  });
}

double sum_of_squares(std::span<const std::span<const float>> arrays) {
  int64_t count = 0;
  for (const auto& one : arrays) count += std::ssize(one);
  const int parts = parts_for(count);
  std::vector<double> totals(parts);
  run_parts(parts, [&](int part) {
    for (const auto& one : arrays) {
      const Interval range = share(std::ssize(one), part, parts);
      totals[part] += HWY_DYNAMIC_DISPATCH(square_range)(one.data(), range);
    }
  });
  return std::accumulate(totals.begin(), totals.end(), 0.0);
}

}  // namespace attnlab::kernels
#endif
