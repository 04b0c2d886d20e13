#include <ATen/ATen.h>
#include <attnlab/layers/cell.h>
#include <attnlab/ops/mode.h>

namespace attnlab {

Cell::Cell(const CellShape& shape, int64_t gates)
    : gate_width_(gates * shape.width),
      input_(register_module("input", make_linear(shape.input, gate_width_, shape.bias))),
      input_norm_(add_norm("input_norm", shape, gates)) {}

std::shared_ptr<LayerNorm> Cell::add_norm(const char* name, const CellShape& shape, int64_t gates) {
  constexpr double cell_epsilon = 1e-5;
  if (!shape.layer_norm) return nullptr;
  return register_module(name, std::make_shared<LayerNorm>(gates * shape.width, cell_epsilon));
}

Registry<MakeCell>& cells() {
  static Registry<MakeCell> registry;
  return registry;
}

namespace {

/// A cell whose gates all read one product of its state.
class GatedCell : public Cell {
 protected:
  GatedCell(const CellShape& shape, int64_t gates, Bias bias)
      : Cell(shape, gates),
        state_(register_module(
            "state", make_linear(shape.width, gates * shape.width, bias, Role::recurrent))),
        state_norm_(add_norm("state_norm", shape, gates)) {}

  Tensor from_state(const CellState& state) const {
    return normed(state_norm_, state_->forward(state.output));
  }

 private:
  std::shared_ptr<Linear> state_;
  std::shared_ptr<LayerNorm> state_norm_;
};

/// The GRU of PyTorch and cuDNN: the reset gate multiplies U h.
class GruCell : public GatedCell {
 public:
  explicit GruCell(const CellShape& shape) : GatedCell(shape, 3, shape.bias) {}

 private:
  CellState advance(const Tensor& from_input, const CellState& state) const override {
    return ops::gru_step(from_input, from_state(state), state);
  }
};

/// Hochreiter and Schmidhuber (1997), with a forget gate and no peepholes.
class LstmCell : public GatedCell {
 public:
  explicit LstmCell(const CellShape& shape) : GatedCell(shape, 4, Bias::no) {}

  CellState state_from(const Tensor& output) const override {
    return {output, at::zeros_like(output)};
  }

 private:
  CellState advance(const Tensor& from_input, const CellState& state) const override {
    return ops::lstm_step(from_input, from_state(state), state);
  }
};

/// Bahdanau et al. (2015), appendix A.1.1: the reset gate multiplies h before its matrix.
class BahdanauGruCell : public Cell {
 public:
  explicit BahdanauGruCell(const CellShape& shape)
      : Cell(shape, 3),
        gates_(register_module(
            "gates", make_linear(shape.width, 2 * shape.width, Bias::no, Role::recurrent))),
        candidate_(register_module(
            "candidate", make_linear(shape.width, shape.width, Bias::no, Role::recurrent))),
        gates_norm_(add_norm("gates_norm", shape, 2)),
        candidate_norm_(add_norm("candidate_norm", shape, 1)) {}

 private:
  CellState advance(const Tensor& from_input, const CellState& state) const override {
    const Tensor& h = state.output;
    const std::vector<Tensor> x = ops::widen(from_input).split(2 * h.size(1), 1);
    const std::vector<Tensor> gates =
        at::sigmoid(x[0] + normed(gates_norm_, gates_->forward(h))).chunk(2, 1);
    const Tensor& reset = gates[0];
    const Tensor& update = gates[1];
    const Tensor candidate =
        at::tanh(x[1] + normed(candidate_norm_, candidate_->forward(reset * h)));
    return {at::lerp(h, candidate, update)};
  }

  std::shared_ptr<Linear> gates_;
  std::shared_ptr<Linear> candidate_;
  std::shared_ptr<LayerNorm> gates_norm_;
  std::shared_ptr<LayerNorm> candidate_norm_;
};

template <typename Type>
bool register_cell(const char* name) {
  return cells().add(name, [](const CellShape& shape) { return std::make_shared<Type>(shape); });
}

[[maybe_unused]] const bool cells_registered = register_cell<GruCell>("gru") &&
                                               register_cell<LstmCell>("lstm") &&
                                               register_cell<BahdanauGruCell>("bahdanau_gru");

}  // namespace
}  // namespace attnlab
