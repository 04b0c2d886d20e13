#include <attnlab/kernels/elementwise.h>
#include <attnlab/kernels/parallel.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes the whole unit again for each instruction set.
#include <attnlab/kernels/simd-inl.h>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

void blend_rows(Matrix in, Matrix out, Blend options, Interval rows) {
  const Mask mask(options.dropout);
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const Row from(in, row), to(out, row), addend(options.addend, row);
    for_chunks(in.columns, [&](Chunk chunk) ATTNLAB_INLINED {
      const Vector kept =
          mask.apply(from[chunk] * splat(options.scale), row * in.columns + chunk.at);
      to.put(chunk, addend ? kept + addend[chunk] : kept);
    });
  }
}

void relu_backward_rows(Matrix gradient, Matrix activated, Matrix out, Interval rows) {
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const Row from(gradient, row), gate(activated, row), to(out, row);
    for_chunks(out.columns, [&](Chunk chunk) ATTNLAB_INLINED {
      to.put(chunk, hn::IfThenElseZero(gate[chunk] > zeros(), from[chunk]));
    });
  }
}

void sum_columns(Matrix in, float* sums) {
  int64_t row = 0;
  for (; row + 4 <= in.rows; row += 4) {
    const Row a(in, row), b(in, row + 1), c(in, row + 2), d(in, row + 3);
    for_chunks(in.columns, [&](Chunk chunk) ATTNLAB_INLINED {
      add_to((a[chunk] + b[chunk]) + (c[chunk] + d[chunk]), sums, chunk);
    });
  }
  for (; row < in.rows; ++row) {
    const Row from(in, row);
    for_chunks(in.columns, [&](Chunk chunk) ATTNLAB_INLINED { add_to(from[chunk], sums, chunk); });
  }
}

HWY_INLINE void move_row(Row from, Row to, int64_t width, float scale) {
  for_chunks(width,
             [&](Chunk chunk) ATTNLAB_INLINED { to.put(chunk, from[chunk] * splat(scale)); });
}

// Row i of the result goes to row places[i], or to row i if there are no places.
void gather(Matrix table, const int64_t* indices, float scale, Matrix out, const int64_t* places,
            Interval rows) {
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    move_row(Row(table, indices[row]), Row(out, places == nullptr ? row : places[row]), out.columns,
             scale);
  }
}

// Each part owns the table's rows of one remainder, so no two write to the same row.
void scatter(Matrix in, const int64_t* indices, float scale, Matrix table, int part, int parts) {
  table.accumulates = true;
  for (int64_t row = 0; row < in.rows; ++row) {
    if (indices[row] % parts != part) continue;
    move_row(Row(in, row), Row(table, indices[row]), in.columns, scale);
  }
}

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace attnlab::kernels {

HWY_EXPORT(blend_rows);
HWY_EXPORT(relu_backward_rows);
HWY_EXPORT(sum_columns);
HWY_EXPORT(gather);
HWY_EXPORT(scatter);

void blend(const Matrix& in, const Matrix& out, const Blend& options) {
  if (!out) return;
  for_rows(in.rows, in.columns,
           [&](Interval rows) { HWY_DYNAMIC_DISPATCH(blend_rows)(in, out, options, rows); });
}

void relu_backward(const Matrix& gradient, const Matrix& activated, const Matrix& out) {
  for_rows(out.rows, out.columns, [&](Interval rows) {
    HWY_DYNAMIC_DISPATCH(relu_backward_rows)(gradient, activated, out, rows);
  });
}

void add_column_sums(const Matrix& in, float* sums) { HWY_DYNAMIC_DISPATCH(sum_columns)(in, sums); }

void gather_rows(const Matrix& table, std::span<const int64_t> indices, float scale,
                 const Matrix& out) {
  for_rows(out.rows, out.columns, [&](Interval rows) {
    HWY_DYNAMIC_DISPATCH(gather)(table, indices.data(), scale, out, nullptr, rows);
  });
}

void copy_rows(const Matrix& from, std::span<const int64_t> from_rows, const Matrix& to,
               std::span<const int64_t> to_rows) {
  for_rows(std::ssize(from_rows), to.columns, [&](Interval rows) {
    HWY_DYNAMIC_DISPATCH(gather)(from, from_rows.data(), 1, to, to_rows.data(), rows);
  });
}

void scatter_add_rows(const Matrix& in, std::span<const int64_t> indices, float scale,
                      const Matrix& table) {
  const int parts = parts_for(in.rows * in.columns);
  run_parts(parts, [&](int part) {
    HWY_DYNAMIC_DISPATCH(scatter)(in, indices.data(), scale, table, part, parts);
  });
}

}  // namespace attnlab::kernels
#endif
