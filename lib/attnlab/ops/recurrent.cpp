#include <ATen/ATen.h>
#include <attnlab/kernels/recurrent.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/recurrent.h>

namespace attnlab::ops {
namespace {

struct StepKernels {
  const char* name;
  int64_t gates;
  bool has_memory;
  decltype(&kernels::gru_forward) forward;
  decltype(&kernels::gru_backward) backward;
};

CellState fused_step(const StepKernels& step, const at::Tensor& from_input,
                     const at::Tensor& from_state, const at::Tensor& carried) {
  const std::vector<int64_t> gates{carried.size(0), step.gates * carried.size(1)};
  TORCH_CHECK(from_input.sizes() == gates && from_state.sizes() == gates, step.name, " expected ",
              gates, " but got ", from_input.sizes(), " and ", from_state.sizes());
  const std::vector<at::Tensor> inputs{readable(from_input), readable(from_state),
                                       readable(carried)};
  const auto operands = [inputs] {
    return kernels::CellInputs{matrix_of(inputs[0]), matrix_of(inputs[1]), matrix_of(inputs[2])};
  };
  CellState next{at::empty(carried.sizes(), at::kFloat)};
  if (step.has_memory) next.memory = at::empty_like(next.output);
  step.forward(operands(), {matrix_of(next.output), matrix_of(next.memory)});
  record(step.name, inputs, {next.output, next.memory}, [step, operands](Backward& pass) {
    step.backward(operands(),
                  {pass.incoming(0), step.has_memory ? pass.incoming(1) : kernels::Matrix{}},
                  {pass.outgoing(0), pass.outgoing(1), pass.outgoing(2)});
  });
  return next;
}

}  // namespace

CellState gru_step(const at::Tensor& from_input, const at::Tensor& from_state,
                   const CellState& state) {
  if (fuses(state.output)) {
    return fused_step({"gru_step", 3, false, kernels::gru_forward, kernels::gru_backward},
                      from_input, from_state, state.output);
  }
  if (takes_gpu_form(state.output)) {
    return {std::get<0>(
        at::_thnn_fused_gru_cell(widen(from_input), widen(from_state), widen(state.output)))};
  }
  const std::vector<at::Tensor> x = widen(from_input).chunk(3, 1);
  const std::vector<at::Tensor> h = widen(from_state).chunk(3, 1);
  const at::Tensor reset = at::sigmoid(x[0] + h[0]);
  const at::Tensor update = at::sigmoid(x[1] + h[1]);
  const at::Tensor candidate = at::tanh(x[2] + reset * h[2]);
  return {(1 - update) * candidate + update * state.output};
}

CellState lstm_step(const at::Tensor& from_input, const at::Tensor& from_state,
                    const CellState& state) {
  if (fuses(state.memory)) {
    return fused_step({"lstm_step", 4, true, kernels::lstm_forward, kernels::lstm_backward},
                      from_input, from_state, state.memory);
  }
  if (takes_gpu_form(state.memory)) {
    const auto [output, memory, kept] =
        at::_thnn_fused_lstm_cell(widen(from_input), widen(from_state), widen(state.memory));
    return {output, memory};
  }
  const std::vector<at::Tensor> gates = (widen(from_input) + widen(from_state)).chunk(4, 1);
  const at::Tensor memory =
      at::sigmoid(gates[1]) * state.memory + at::sigmoid(gates[0]) * at::tanh(gates[2]);
  return {at::sigmoid(gates[3]) * at::tanh(memory), memory};
}

}  // namespace attnlab::ops
