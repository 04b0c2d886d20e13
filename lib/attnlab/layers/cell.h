#pragma once

#include <attnlab/base/registry.h>
#include <attnlab/layers/linear.h>
#include <attnlab/layers/norm.h>
#include <attnlab/ops/recurrent.h>

#include <cstdint>
#include <functional>
#include <memory>

namespace attnlab {

using ops::CellState;

struct CellShape {
  int64_t input = 0;
  int64_t width = 0;
  bool layer_norm = false;  ///< On each of the two products, as in Ba et al. (2016).
  Bias bias = Bias::yes;
};

/// A recurrent cell. The input's product stands apart, so that it can leave the time loop.
class Cell : public Layer {
 public:
  /// [rows, input] -> [rows, gate_width()]
  Tensor project(const Tensor& input) const { return input_->forward(input); }

  /// One step, from a projected input or a sum of several.
  CellState step(const Tensor& projected, const CellState& state) const {
    return advance(normed(input_norm_, projected), state);
  }

  /// The state with this output, and no memory of anything else.
  virtual CellState state_from(const Tensor& output) const { return {output}; }

  int64_t gate_width() const { return gate_width_; }

 protected:
  Cell(const CellShape& shape, int64_t gates);

  virtual CellState advance(const Tensor& from_input, const CellState& state) const = 0;

  /// A norm, or null if the shape asks for none.
  std::shared_ptr<LayerNorm> add_norm(const char* name, const CellShape& shape, int64_t gates);
  static Tensor normed(const std::shared_ptr<LayerNorm>& norm, const Tensor& rows) {
    return norm ? norm->forward(rows) : rows;
  }

 private:
  int64_t gate_width_;
  std::shared_ptr<Linear> input_;
  std::shared_ptr<LayerNorm> input_norm_;
};

using MakeCell = std::function<std::shared_ptr<Cell>(const CellShape&)>;
Registry<MakeCell>& cells();

}  // namespace attnlab
