#include <ATen/ATen.h>
#include <attnlab/kernels/token_maps.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/rotate.h>

#include <bit>
#include <map>
#include <tuple>

namespace attnlab::ops {
namespace {

/// [end - first, turned / 2], in double.
Tensor angles_of(const Rotation& rotation, int64_t first, int64_t end) {
  const Tensor steps = at::arange(0, rotation.turned, 2, at::kDouble) / -rotation.turned;
  return at::outer(at::arange(first, end, at::kDouble), at::pow(rotation.base, steps));
}

Tensor plain_rotate(const Tensor& rows, const Layout& layout, int64_t first,
                    const Rotation& rotation) {
  const Tensor heads = widen(rows).unflatten(1, {-1, rotation.width});
  const int64_t still = rotation.width - rotation.turned;
  const std::vector<Tensor> pair =
      heads.narrow(2, still, rotation.turned).unflatten(2, {-1, 2}).unbind(3);
  const Tensor angles = angles_of(rotation, first, first + layout.longest());
  const Tensor positions = index_tensor(layout.positions(rows.size(0)), rows.device());
  const auto by_row = [&](const Tensor& table) {
    return upload(table.to(heads.scalar_type()), heads.device())
        .index_select(0, positions)
        .unsqueeze(1);
  };
  const Tensor cos = by_row(angles.cos()), sin = by_row(angles.sin());
  const Tensor turned =
      at::stack({pair[0] * cos - pair[1] * sin, pair[0] * sin + pair[1] * cos}, 3);
  return at::cat({heads.narrow(2, 0, still), turned.flatten(2)}, 2)
      .flatten(1)
      .to(rows.scalar_type());
}

/// This thread's table for kernels::rotate, with at least `positions` rows.
Tensor table_of(const Rotation& rotation, int64_t positions) {
  thread_local std::map<std::tuple<int64_t, int64_t, double>, Tensor> tables;
  Tensor& table = tables[{rotation.width, rotation.turned, rotation.base}];
  if (!table.defined() || table.size(0) < positions) {
    const Tensor angles =
        angles_of(rotation, 0, static_cast<int64_t>(std::bit_ceil<uint64_t>(positions)));
    const Tensor signed_angles = at::stack({-angles, angles}, 2).flatten(1);
    const Tensor all = at::constant_pad_nd(signed_angles, {rotation.width - rotation.turned, 0});
    table = at::cat({all.cos(), all.sin()}, 1).to(at::kFloat);
  }
  return table;
}

}  // namespace

Tensor rotate(const Tensor& rows, const Layout& layout, int64_t first, const Rotation& rotation) {
  TORCH_CHECK(rows.dim() == 2 && rows.size(1) % rotation.width == 0 && rotation.turned % 2 == 0 &&
                  rotation.turned <= rotation.width,
              "rotate cannot turn ", rotation.turned, " of each ", rotation.width, " in ",
              rows.sizes());
  if (!fuses(rows) || rotation.width % 2 != 0) return plain_rotate(rows, layout, first, rotation);
  const Tensor input = readable(rows);
  const Tensor table = table_of(rotation, first + layout.longest());
  const auto turn = [table, first, positions = layout.positions(rows.size(0))](
                        const kernels::Matrix& in, float direction, const kernels::Matrix& out) {
    const kernels::Matrix all = matrix_of(table);
    kernels::rotate(in, all.row_block(first, all.rows - first), positions, direction, out);
  };
  Tensor output = at::empty(rows.sizes(), rows.scalar_type());
  turn(matrix_of(input), 1, matrix_of(output));
  record("rotate", {input}, {output},
         [turn](Backward& pass) { turn(pass.incoming(0), -1, pass.outgoing(0)); });
  return output;
}

}  // namespace attnlab::ops
