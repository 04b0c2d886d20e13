#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <string>

namespace attnlab::ops {

enum class Precision : uint8_t {
  full,  ///< The weights' own type: float32, or double in gradient checks.
  bf16,  ///< bfloat16 products and activations over float32 weights.
};

enum class Path : uint8_t {
  fused,  ///< The tuned CPU form of each op, wherever it applies.
  plain,  ///< Each op's ATen formula.
};

/// How ops compute. It changes speed and rounding, never the mathematics.
struct Mode {
  Precision precision = Precision::full;
  Path path = Path::fused;
};

/// Sets this thread's mode until the end of the scope.
class ModeGuard {
 public:
  explicit ModeGuard(Mode mode);
  ~ModeGuard();
  ModeGuard(const ModeGuard&) = delete;
  ModeGuard& operator=(const ModeGuard&) = delete;

 private:
  Mode previous_;
};

Mode current_mode();

/// Whether an op on `tensor` takes its fused form: on the CPU, not in double, unless switched off.
bool fuses(const at::Tensor& tensor);

/// The type of the activations that are computed from `weight`.
at::ScalarType activation_type(const at::Tensor& weight);

/// `tensor` in at least float32, for sums and statistics.
at::Tensor widen(const at::Tensor& tensor);

/// Starts a pass: the n-th dropout mask that follows depends only on `seed` and n. LibTorch's own
/// generators are reseeded too, for code that draws from them.
void seed_pass(uint64_t seed);

/// Whether the processor has bfloat16 product instructions.
bool has_fast_bf16();

/// Frees the code that was generated for the shapes met so far. Call it before a new model's work.
void forget_shapes();

/// Sets the number of compute threads and installs an allocator that keeps freed blocks.
void configure_runtime(int threads);

}  // namespace attnlab::ops
