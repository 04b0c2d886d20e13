#include <attnlab/kernels/tile.h>

#include <cstring>

namespace attnlab::kernels {
namespace {

/// Calls `body(a pair's number in the buffer, its place in the grid)`.
template <typename Body>
void for_pairs(const Tile& tile, const Pairs& pairs, const Matrix& grid, const Body& body) {
  const PairPlace place = pairs.places[tile.sentence];
  float* column = grid.floats();
  for (int64_t head = 0; head < tile.attention.heads; ++head) {
    for (int64_t query = 0; query < tile.queries; ++query, ++column) {
      float* row = pairs.data + place.offset + head * place.head_stride +
                   (tile.query_offset + query) * place.query_stride + tile.key_offset;
      for (int64_t key = 0; key < tile.keys; ++key) body(row[key], column[key * grid.stride]);
    }
  }
}

}  // namespace

void read_pairs(const Tile& tile, const Pairs& pairs, const Matrix& grid) {
  if (grid.accumulates) {
    for_pairs(tile, pairs, grid, [](float pair, float& cell) { cell += pair; });
  } else {
    for_pairs(tile, pairs, grid, [](float pair, float& cell) { cell = pair; });
  }
}

void add_to_pairs(const Tile& tile, const Matrix& grid, const Pairs& pairs) {
  if (pairs) for_pairs(tile, pairs, grid, [](float& pair, float cell) { pair += cell; });
}

void fill_with_zeros(const Matrix& matrix) {
  for (int64_t row = 0; matrix && row < matrix.rows; ++row) {
    std::memset(matrix.row_block(row, 1).data, 0, matrix.columns * size_of(matrix.type));
  }
}

}  // namespace attnlab::kernels
