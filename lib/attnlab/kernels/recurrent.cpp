#include <attnlab/kernels/parallel.h>
#include <attnlab/kernels/recurrent.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes the whole unit again for each instruction set.
#include <attnlab/kernels/simd-inl.h>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

/// One row of a step's inputs or of their gradients.
struct CellRow {
  HWY_INLINE CellRow(const CellInputs& in, int64_t row)
      : from_input(in.from_input, row), from_state(in.from_state, row), carried(in.carried, row) {}

  HWY_INLINE Vector gate(Chunk chunk) const { return from_input[chunk] + from_state[chunk]; }
  HWY_INLINE void put_gate(Chunk chunk, Vector lanes) const {
    from_input.put(chunk, lanes);
    from_state.put(chunk, lanes);
  }

  Row from_input, from_state, carried;
};

HWY_INLINE Vector sigmoid_slope(Vector y) { return hn::NegMulAdd(y, y, y); }
HWY_INLINE Vector tanh_slope(Vector y) { return hn::NegMulAdd(y, y, splat(1)); }

struct GruGates {
  HWY_INLINE GruGates(const CellRow& in, Chunk chunk, int64_t width)
      : reset(sigmoid(in.gate(chunk))),
        update(sigmoid(in.gate(chunk + width))),
        recalled(in.from_state[chunk + 2 * width]),
        candidate(tanh(hn::MulAdd(reset, recalled, in.from_input[chunk + 2 * width]))) {}

  Vector reset, update, recalled, candidate;
};

struct LstmGates {
  HWY_INLINE LstmGates(const CellRow& in, Chunk chunk, int64_t width)
      : admit(sigmoid(in.gate(chunk))),
        forget(sigmoid(in.gate(chunk + width))),
        candidate(tanh(in.gate(chunk + 2 * width))),
        emit(sigmoid(in.gate(chunk + 3 * width))),
        memory(hn::MulAdd(forget, in.carried[chunk], admit * candidate)) {}

  Vector admit, forget, candidate, emit, memory;
};

void gru_rows(CellInputs inputs, CellOutputs out, Interval rows) {
  const int64_t width = inputs.carried.columns;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const CellRow in(inputs, row);
    const Row output(out.output, row);
    for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
      const GruGates gates(in, chunk, width);
      output.put(chunk,
                 hn::MulAdd(gates.update, in.carried[chunk] - gates.candidate, gates.candidate));
    });
  }
}

void gru_backward_rows(CellInputs inputs, CellOutputs incoming, CellInputs gradients,
                       Interval rows) {
  const int64_t width = inputs.carried.columns;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const CellRow in(inputs, row), to(gradients, row);
    const Row from_output(incoming.output, row);
    for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
      const GruGates gates(in, chunk, width);
      const Vector change = from_output[chunk];
      const Vector inner = change * (splat(1) - gates.update) * tanh_slope(gates.candidate);
      to.put_gate(chunk, inner * gates.recalled * sigmoid_slope(gates.reset));
      to.put_gate(chunk + width,
                  change * (in.carried[chunk] - gates.candidate) * sigmoid_slope(gates.update));
      to.from_input.put(chunk + 2 * width, inner);
      to.from_state.put(chunk + 2 * width, inner * gates.reset);
      to.carried.put(chunk, change * gates.update);
    });
  }
}

void lstm_rows(CellInputs inputs, CellOutputs out, Interval rows) {
  const int64_t width = inputs.carried.columns;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const CellRow in(inputs, row);
    const Row output(out.output, row), memory(out.memory, row);
    for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
      const LstmGates gates(in, chunk, width);
      memory.put(chunk, gates.memory);
      output.put(chunk, gates.emit * tanh(gates.memory));
    });
  }
}

void lstm_backward_rows(CellInputs inputs, CellOutputs incoming, CellInputs gradients,
                        Interval rows) {
  const int64_t width = inputs.carried.columns;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const CellRow in(inputs, row), to(gradients, row);
    const Row from_output(incoming.output, row), from_memory(incoming.memory, row);
    for_chunks(width, [&](Chunk chunk) ATTNLAB_INLINED {
      const LstmGates gates(in, chunk, width);
      const Vector shown = tanh(gates.memory), change = from_output[chunk];
      const Vector inner = hn::MulAdd(change * gates.emit, tanh_slope(shown), from_memory[chunk]);
      to.put_gate(chunk, inner * gates.candidate * sigmoid_slope(gates.admit));
      to.put_gate(chunk + width, inner * in.carried[chunk] * sigmoid_slope(gates.forget));
      to.put_gate(chunk + 2 * width, inner * gates.admit * tanh_slope(gates.candidate));
      to.put_gate(chunk + 3 * width, change * shown * sigmoid_slope(gates.emit));
      to.carried.put(chunk, inner * gates.forget);
    });
  }
}

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace attnlab::kernels {

HWY_EXPORT(gru_rows);
HWY_EXPORT(gru_backward_rows);
HWY_EXPORT(lstm_rows);
HWY_EXPORT(lstm_backward_rows);

namespace {

template <typename Kernel, typename... Rest>
void run_step(Kernel kernel, const CellInputs& in, const Rest&... rest) {
  for_rows(in.carried.rows, 4 * in.from_input.columns,
           [&](Interval rows) { kernel(in, rest..., rows); });
}

}  // namespace

void gru_forward(const CellInputs& in, const CellOutputs& out) {
  run_step(HWY_DYNAMIC_POINTER(gru_rows), in, out);
}

void lstm_forward(const CellInputs& in, const CellOutputs& out) {
  run_step(HWY_DYNAMIC_POINTER(lstm_rows), in, out);
}

void gru_backward(const CellInputs& in, const CellOutputs& incoming, const CellInputs& gradients) {
  run_step(HWY_DYNAMIC_POINTER(gru_backward_rows), in, incoming, gradients);
}

void lstm_backward(const CellInputs& in, const CellOutputs& incoming, const CellInputs& gradients) {
  run_step(HWY_DYNAMIC_POINTER(lstm_backward_rows), in, incoming, gradients);
}

}  // namespace attnlab::kernels
#endif
