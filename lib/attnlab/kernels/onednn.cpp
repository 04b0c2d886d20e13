#include <attnlab/base/out_of_memory.h>
#include <attnlab/kernels/onednn.h>
#include <hwy/targets.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <dnnl.hpp>
#include <map>
#include <utility>
#include <vector>

namespace attnlab::kernels {
namespace {

bool may_use(dnnl::cpu_isa instructions) {
  static const auto found = static_cast<unsigned>(dnnl::get_effective_cpu_isa());
  const auto needed = static_cast<unsigned>(instructions);
  return (found & needed) == needed;
}

}  // namespace

// oneDNN also offers bfloat16 where it has to emulate it, which is slower than float32.
bool has_bf16_products() { return may_use(dnnl::cpu_isa::avx512_core_bf16); }

bool stops_at_avx2() {
  return may_use(dnnl::cpu_isa::avx2) && !may_use(dnnl::cpu_isa::avx512_core);
}

void hold_to_instructions_of_products() {
  // A lower bit is a newer instruction set.
  if (stops_at_avx2()) hwy::DisableTargets(HWY_AVX2 - 1);
}

namespace onednn {
namespace {

using Description = dnnl::memory::desc;
using Type = dnnl::memory::data_type;

const dnnl::engine& engine() {
  static const dnnl::engine cpu = [] {
    // Threads share generated code through this cache, which needs to hold it only briefly.
    dnnl::set_primitive_cache_capacity(16);
    return dnnl::engine(dnnl::engine::kind::cpu, 0);
  }();
  return cpu;
}

Type type_of(Element type) { return type == Element::f32 ? Type::f32 : Type::bf16; }

Description describe(const Matrix& matrix, Transpose transpose = Transpose::no) {
  if (transpose == Transpose::yes) {
    return {{matrix.columns, matrix.rows}, type_of(matrix.type), {1, matrix.stride}};
  }
  return {{matrix.rows, matrix.columns}, type_of(matrix.type), {matrix.stride, 1}};
}

/// The layout that oneDNN chooses for many rows. It serves for every row count.
Description packed_layout(int64_t depth, int64_t columns, Element type) {
  constexpr int64_t rows_at_once = 256;
  const Description left({rows_at_once, depth}, type_of(type), dnnl::memory::format_tag::ab);
  const Description right({depth, columns}, type_of(type), dnnl::memory::format_tag::any);
  const Description out({rows_at_once, columns}, Type::f32, dnnl::memory::format_tag::ab);
  return dnnl::matmul::primitive_desc(engine(), left, right, out).weights_desc();
}

dnnl::primitive_attr attributes(bool accumulates = false, bool relu = false) {
  dnnl::post_ops steps;
  if (accumulates) steps.append_sum();
  if (relu) steps.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  dnnl::primitive_attr result;
  result.set_post_ops(steps);
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return result;
}

/// A primitive with its argument objects, so that a call only sets pointers.
class Call {
 public:
  Call(const dnnl::primitive_desc& plan, std::initializer_list<int> roles)
      : primitive_(plan), scratch_bytes_(bytes(plan, DNNL_ARG_SCRATCHPAD)) {
    for (const int role : roles) add(plan, role);
    add(plan, DNNL_ARG_SCRATCHPAD);
    result_bytes_ = bytes(plan, DNNL_ARG_DST);
  }

  int64_t result_bytes() const { return result_bytes_; }

  void operator()(std::initializer_list<const void*> pointers) const {
    thread_local Scratch scratch;
    thread_local const dnnl::stream stream(engine());
    auto memory = memories_.begin();
    for (const void* pointer : pointers) (memory++)->set_data_handle(const_cast<void*>(pointer));
    memory->set_data_handle(scratch.bytes(scratch_bytes_));
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(primitive_.get(), stream.get(), static_cast<int>(arguments_.size()),
                               arguments_.data()),
        "oneDNN could not run a matrix product");
  }

 private:
  static Description operand(const dnnl::primitive_desc& plan, int role) {
    return plan.query_md(dnnl::query::exec_arg_md, role);
  }
  static int64_t bytes(const dnnl::primitive_desc& plan, int role) {
    return static_cast<int64_t>(operand(plan, role).get_size());
  }

  void add(const dnnl::primitive_desc& plan, int role) {
    const Description description = operand(plan, role);
    memories_.emplace_back(description, engine(), nullptr);
    if (!description.is_zero()) arguments_.push_back({role, memories_.back().get()});
  }

  dnnl::primitive primitive_;
  int64_t scratch_bytes_;
  int64_t result_bytes_ = 0;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

using Key = std::array<int64_t, 10>;

std::atomic<int64_t> generation = 0;

/// oneDNN does not check the small allocations that it makes for a plan, and crashes if one fails.
void require_room_for_a_plan() {
  constexpr size_t bytes = size_t{4} << 20;
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) throw OutOfMemory();
  munmap(room, bytes);
}

/// This thread's call for `key`. Each caller's `make` is a type of its own, and so has its own map.
template <typename Make>
const Call& cached(const Key& key, const Make& make) {
  thread_local std::map<Key, Call> calls;
  thread_local int64_t own_generation = 0;
  if (const int64_t now = generation; std::exchange(own_generation, now) != now) calls.clear();
  if (const auto found = calls.find(key); found != calls.end()) return found->second;
  require_room_for_a_plan();
  return calls.emplace(key, make()).first->second;
}

int64_t code(auto value) { return static_cast<int64_t>(value); }

/// Lets a reorder stand where a general primitive description is expected.
struct ReorderPlan : dnnl::primitive_desc {
  explicit ReorderPlan(const dnnl::reorder::primitive_desc& plan) { reset_with_clone(plan.get()); }
};

}  // namespace

void forget_plans() { ++generation; }

void* pack(const Matrix& values, Transpose transpose, Element type, Scratch& memory) {
  const Key key{values.rows, values.columns, values.stride, code(transpose), code(type)};
  const Call& call = cached(key, [&] {
    const Description from = describe(values, transpose);
    const Description to = packed_layout(from.get_dims()[0], from.get_dims()[1], type);
    return Call(ReorderPlan({engine(), from, engine(), to, attributes()}),
                {DNNL_ARG_SRC, DNNL_ARG_DST});
  });
  void* packed = memory.bytes(call.result_bytes());
  call({values.data, packed});
  return packed;
}

void multiply_packed(const Matrix& left, void* packed, const Matrix& out, Epilogue epilogue) {
  const bool biased = epilogue.bias != nullptr;
  const Key key{left.rows,    left.columns,       left.stride,    code(left.type),
                out.columns,  out.stride,         code(out.type), code(out.accumulates),
                code(biased), code(epilogue.relu)};
  const Call& call = cached(key, [&] {
    const Description bias =
        biased ? Description({1, out.columns}, Type::f32, dnnl::memory::format_tag::ab)
               : Description();
    return Call(dnnl::matmul::primitive_desc(
                    engine(), describe(left), packed_layout(left.columns, out.columns, left.type),
                    bias, describe(out), attributes(out.accumulates, epilogue.relu)),
                {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST});
  });
  call({left.data, packed, epilogue.bias, out.data});
}

void add_transposed_product(const Matrix& left, const Matrix& right, const Matrix& out) {
  const Key key{left.rows,     left.columns, left.stride, code(left.type),
                right.columns, right.stride, out.stride};
  const Call& call = cached(key, [&] {
    return Call(dnnl::matmul::primitive_desc(engine(), describe(left, Transpose::yes),
                                             describe(right), describe(out), attributes(true)),
                {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST});
  });
  call({left.data, right.data, out.data});
}

}  // namespace onednn
}  // namespace attnlab::kernels
