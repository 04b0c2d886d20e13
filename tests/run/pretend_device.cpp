// A LibTorch backend, "pretend", whose tensors are ordinary memory under another name. As on
// a GPU, an op refuses tensors from two devices. It counts what a GPU would launch or wait for.
#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/SDPBackend.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/native/transformers/attention.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/resize_native.h>
#include <ATen/ops/view_as_complex_native.h>
#include <ATen/ops/view_as_real_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/util/ScopeExit.h>
#include <run/pretend_device.h>
#include <torch/library.h>

#include <cstdlib>
#include <set>
#include <utility>

namespace attnlab::testing::pretend {
namespace {

Tally counted;
bool in_kernel = false;  ///< Autograd's thread and the caller's never run at once.

class Allocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* const block = std::malloc(bytes);
    return {block, block, &std::free, at::Device(at::kPrivateUse1, 0)};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

Allocator allocator;
const c10::DispatchKeySet keys(c10::DispatchKey::PrivateUse1);

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &allocator, keys, type.value_or(at::kFloat), format);
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                         std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                         std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(sizes, strides, &allocator, keys,
                                           type.value_or(at::kFloat));
}

at::Tensor on_host(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  const at::Tensor host =
      at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
  return tensor.is_conj() ? host.conj() : host;
}

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool non_blocking) {
  if (!in_kernel && to.is_cpu()) {
    ++counted.reads;
  } else if (!in_kernel && from.is_cpu() && from.dim() > 0) {
    ++(non_blocking ? counted.queued_uploads : counted.blocking_uploads);
  } else if (!in_kernel) {
    ++counted.kernels;
  }
  on_host(to).copy_(on_host(from));
  return to;
}

at::Tensor copy_from_and_resize(const at::Tensor& from, const at::Tensor& to) {
  return copy_from(from, to.resize_(from.sizes()), false);
}

void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  for (const c10::IValue& value : torch::jit::last(*stack, op.schema().arguments().size())) {
    std::vector<at::Tensor> tensors;
    if (value.isTensor()) tensors = {value.toTensor()};
    if (value.isTensorList()) tensors = value.toTensorVector();
    for (const at::Tensor& tensor : tensors) {
      TORCH_CHECK(!tensor.defined() || !tensor.is_cpu() || tensor.dim() == 0, op.schema().name(),
                  " was given tensors on two devices");
    }
  }
  // The host needs these ops' results, or their sizes.
  static const std::set<std::string> reading{"aten::_local_scalar_dense", "aten::nonzero",
                                             "aten::masked_select", "aten::equal"};
  ++(reading.contains(op.schema().name()) ? counted.reads : counted.kernels);
  in_kernel = true;
  const auto done = c10::make_scope_exit([] { in_kernel = false; });
  at::native::cpu_fallback(op, stack);
}

/// The CPU's one-kernel attention has neither dropout nor a gradient for its mask.
int64_t choose_attention(const at::Tensor& queries, const at::Tensor& /*keys*/,
                         const at::Tensor& values, const std::optional<at::Tensor>& mask,
                         double dropout, bool /*causal*/, std::optional<double> /*scale*/,
                         bool /*grouped*/) {
  const bool fits =
      dropout == 0 && !(mask && mask->requires_grad()) && queries.size(-1) == values.size(-1);
  return static_cast<int64_t>(fits ? at::SDPBackend::flash_attention : at::SDPBackend::math);
}

// CUDA's cells, from LibTorch's own for the CPU: the state's gates pass as a part of the input.

using Optional = const std::optional<at::Tensor>&;

std::tuple<at::Tensor, at::Tensor, at::Tensor> lstm_cell(const at::Tensor& input_gates,
                                                         const at::Tensor& state_gates,
                                                         const at::Tensor& memory,
                                                         Optional /*bias*/,
                                                         Optional /*state_bias*/) {
  TORCH_CHECK(input_gates.dtype() == memory.dtype() && state_gates.dtype() == memory.dtype());
  const at::Tensor identity = at::eye(input_gates.size(1), memory.options());
  const auto [output, next] = at::_ops::lstm_cell::call(
      (input_gates + state_gates).cpu(), {at::zeros_like(memory).cpu(), memory.cpu()},
      identity.cpu(), identity.narrow(1, 0, memory.size(1)).cpu(), {}, {});
  return {output.to(memory.device()), next.to(memory.device()), {}};
}

/// A state four times as wide carries the gates, and only its first quarter is read back.
std::tuple<at::Tensor, at::Tensor> gru_cell(const at::Tensor& input_gates,
                                            const at::Tensor& state_gates, const at::Tensor& state,
                                            Optional /*bias*/, Optional /*state_bias*/) {
  TORCH_CHECK(input_gates.dtype() == state.dtype() && state_gates.dtype() == state.dtype());
  const int64_t width = state.size(1);
  const at::Tensor spread =
      at::constant_pad_nd(at::eye(3 * width).view({3, width, -1}), {0, 0, 0, 3 * width})
          .flatten(0, 1);
  const at::Tensor wide = at::gru_cell(input_gates.cpu(), at::cat({state, state_gates}, 1).cpu(),
                                       spread, at::constant_pad_nd(spread, {width, 0}));
  return {wide.narrow(1, 0, width).to(state.device()), {}};
}

struct Hooks final : at::PrivateUse1HooksInterface {
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(at::DeviceIndex /*index*/) const override { return true; }
};

/// Autograd indexes by a stream's device, which must then be 0 and not "the current one".
struct Guard final : c10::impl::NoOpDeviceGuardImpl<at::kPrivateUse1> {
  at::Device getDevice() const override { return {at::kPrivateUse1, 0}; }
  at::Device exchangeDevice(at::Device device) const override { return device; }
  c10::Stream getStream(at::Device device) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, device);
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return stream; }
};

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard)

}  // namespace

Tally take_tally() { return std::exchange(counted, {}); }

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  static Hooks hooks;
  c10::register_privateuse1_backend("pretend");
  at::RegisterPrivateUse1HooksInterface(&hooks);

  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("_copy_from", copy_from);
  library.impl("_copy_from_and_resize", copy_from_and_resize);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("view_as_complex", at::native::view_as_complex);
  library.impl("view_as_real", at::native::view_as_real);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  // Module::to asks this before it gives a parameter the device's memory.
  library.impl("_has_compatible_shallow_copy_type",
               [](const at::Tensor&, const at::Tensor&) { return true; });
  library.impl("resize_", at::native::resize_);
  // A GPU has kernels for these; other devices would compose them of many.
  for (const char* name :
       {"_foreach_add_.List", "_foreach_copy_", "_foreach_mul_.Scalar", "_foreach_mul_.Tensor",
        "_foreach_norm.Scalar", "_foreach_zero_", "native_layer_norm"}) {
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<&run_on_host>());
  }
  at::native::_fused_sdp_choice_stub.set_privateuse1_dispatch_ptr(&choose_attention);
}

TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, library) {
  library.impl("_thnn_fused_gru_cell", gru_cell);
  library.impl("_thnn_fused_lstm_cell", lstm_cell);
}

TORCH_LIBRARY_IMPL(aten, Conjugate, library) {
  library.impl("_copy_from", torch::CppFunction::makeFallthrough());
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&run_on_host>());
}

}  // namespace attnlab::testing::pretend
