#include <attnlab/kernels/elementwise.h>
#include <attnlab/kernels/norm.h>
#include <attnlab/kernels/parallel.h>

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes the whole unit again for each instruction set.
#include <attnlab/kernels/simd-inl.h>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

// Rows go through each stage in groups, so that one row's sums and square root overlap the next's.
constexpr int64_t rows_per_group = 8;

void normalize(Norm norm, Matrix input, Matrix update, Matrix out, Interval rows) {
  thread_local Scratch scratch;
  const int64_t width = input.columns;
  const float fraction = 1 / static_cast<float>(width);
  const Matrix sums = scratch.matrix(Element::f32, rows_per_group, width);
  const Mask mask(norm.dropout);
  std::array<float, rows_per_group> means{}, scales{};

  for (int64_t first = rows.begin; first < rows.end; first += rows_per_group) {
    const int64_t count = std::min(rows_per_group, rows.end - first);
    for (int64_t i = 0; i < count; ++i) {
      const Row x(input, first + i), change(update, first + i);
      Vector total = zeros();
      for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
        Vector sum = x[chunk];
        if (change) sum += mask.apply(change[chunk], (first + i) * width + chunk.at);
        store(sum, sums.floats(i), chunk);
        total += sum;
      });
      if (norm.bias != nullptr) means[i] = lane_sum(total) * fraction;
    }
    for (int64_t i = 0; i < count; ++i) {
      Vector squares = zeros();
      for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
        const Vector centred = chunk.only(load(sums.floats(i), chunk) - splat(means[i]), zeros());
        squares = hn::MulAdd(centred, centred, squares);
      });
      scales[i] = 1 / std::sqrt(lane_sum(squares) * fraction + norm.eps);
      if (norm.inverse_deviation != nullptr) norm.inverse_deviation[first + i] = scales[i];
    }
    for (int64_t i = 0; i < count; ++i) {
      const Row kept(norm.standardized, first + i), y(out, first + i);
      const Vector mean = splat(means[i]), scale = splat(scales[i]);
      for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
        const Vector unit = (load(sums.floats(i), chunk) - mean) * scale;
        kept.put(chunk, unit);
        const Vector bias = norm.bias != nullptr ? load(norm.bias, chunk) : zeros();
        y.put(chunk, hn::MulAdd(unit, load(norm.gain, chunk), bias));
      });
    }
  }
}

// With u the standardized row and g = gain * incoming: dx = (g - mean(g) - u mean(g u)) /
// deviation. `sums` gets the gain's gradient, then the bias's.
void normalize_backward(Norm norm, Matrix incoming, NormGradients gradients, Interval rows,
                        float* sums) {
  const int64_t width = incoming.columns;
  const float fraction = 1 / static_cast<float>(width);
  const Mask mask(norm.dropout);
  std::array<float, rows_per_group> means{}, slopes{};

  for (int64_t first = rows.begin; first < rows.end; first += rows_per_group) {
    const int64_t count = std::min(rows_per_group, rows.end - first);
    for (int64_t i = 0; i < count; ++i) {
      const Row dy(incoming, first + i), unit(norm.standardized, first + i);
      Vector total = zeros(), along = zeros();
      for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
        const Vector change = dy[chunk], product = change * unit[chunk];
        total = hn::MulAdd(change, load(norm.gain, chunk), total);
        along = hn::MulAdd(product, load(norm.gain, chunk), along);
        add_to(product, sums, chunk);
        add_to(change, sums + width, chunk);
      });
      if (norm.bias != nullptr) means[i] = lane_sum(total) * fraction;
      slopes[i] = lane_sum(along) * fraction;
    }
    for (int64_t i = 0; i < count; ++i) {
      const int64_t row = first + i;
      const Row dy(incoming, row), unit(norm.standardized, row);
      const Row to_input(gradients.input, row), to_update(gradients.update, row);
      const Vector mean = splat(means[i]), slope = splat(slopes[i]);
      const Vector scale = splat(norm.inverse_deviation[row]);
      for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
        const Vector centred = hn::MulSub(dy[chunk], load(norm.gain, chunk), mean);
        const Vector dx = hn::NegMulAdd(unit[chunk], slope, centred) * scale;
        to_input.put(chunk, dx);
        if (to_update) to_update.put(chunk, mask.apply(dx, row * width + chunk.at));
      });
    }
  }
}

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace attnlab::kernels {

HWY_EXPORT(normalize);
HWY_EXPORT(normalize_backward);

void norm_forward(const Norm& norm, const Matrix& input, const Matrix& update, const Matrix& out) {
  for_rows(input.rows, 2 * input.columns,
           [&](Interval rows) { HWY_DYNAMIC_DISPATCH(normalize)(norm, input, update, out, rows); });
}

void norm_backward(const Norm& norm, const Matrix& incoming, const NormGradients& gradients) {
  const int64_t width = incoming.columns;
  const int parts = parts_for(2 * incoming.rows * width);
  const std::span<float> sums = sum_parts(parts, 2 * width, [&](int part, float* own) {
    const Interval rows = share(incoming.rows, part, parts);
    HWY_DYNAMIC_DISPATCH(normalize_backward)(norm, incoming, gradients, rows, own);
  });
  const Matrix totals{sums.data(), Element::f32, 2, width, width};
  blend(totals.row_block(0, 1), gradients.gain);
  blend(totals.row_block(1, 1), gradients.bias);
}

}  // namespace attnlab::kernels
#endif
