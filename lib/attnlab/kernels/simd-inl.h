// Vector helpers, compiled once for each instruction set (Highway's per-target include guard).
#if defined(ATTNLAB_KERNELS_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ATTNLAB_KERNELS_SIMD_INL_H
#undef ATTNLAB_KERNELS_SIMD_INL_H
#else
#define ATTNLAB_KERNELS_SIMD_INL_H
#endif

#include <attnlab/kernels/matrix.h>
#include <hwy/highway.h>

#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Halves = hn::Rebind<hwy::bfloat16_t, Floats>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;

inline constexpr int64_t vector_lanes = hn::MaxLanes(Floats());

HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector zeros() { return hn::Zero(Floats()); }
HWY_INLINE float lane_sum(Vector lanes) { return hn::ReduceSum(Floats(), lanes); }

/// Up to a vector's worth of a row. Lanes past `count` load as zero and are not stored.
struct Chunk {
  int64_t at = 0;
  int64_t count = vector_lanes;

  HWY_INLINE Chunk operator+(int64_t offset) const { return {at + offset, count}; }

  /// `lanes`, but `filler` past the count.
  HWY_INLINE Vector only(Vector lanes, Vector filler) const {
    return count == vector_lanes ? lanes
                                 : hn::IfThenElse(hn::FirstN(Floats(), count), lanes, filler);
  }
};

/// Calls `body(chunk)` over [0, width). In the main loop the count is a constant, so masks vanish.
template <typename Body>
HWY_INLINE void for_chunks(int64_t width, const Body& body) {
  int64_t at = 0;
  for (; at + vector_lanes <= width; at += vector_lanes) body(Chunk{at, vector_lanes});
  if (at < width) body(Chunk{at, width - at});
}

#define ATTNLAB_INLINED __attribute__((always_inline)) HWY_ATTR

template <typename Tag>
HWY_INLINE auto load_lanes(Tag tag, const hn::TFromD<Tag>* row, Chunk chunk) {
  // A masked load that misses the cache is several times slower than a plain one.
  if (chunk.count == vector_lanes) return hn::LoadU(tag, row + chunk.at);
  return hn::LoadN(tag, row + chunk.at, chunk.count);
}

template <typename Tag>
HWY_INLINE void store_lanes(hn::Vec<Tag> lanes, Tag tag, hn::TFromD<Tag>* row, Chunk chunk) {
  if (chunk.count == vector_lanes) {
    hn::StoreU(lanes, tag, row + chunk.at);
  } else {
    hn::StoreN(lanes, tag, row + chunk.at, chunk.count);
  }
}

HWY_INLINE Vector load(const float* row, Chunk chunk) { return load_lanes(Floats(), row, chunk); }

HWY_INLINE Vector load(const hwy::bfloat16_t* row, Chunk chunk) {
  return hn::PromoteTo(Floats(), load_lanes(Halves(), row, chunk));
}

HWY_INLINE void store(Vector lanes, float* row, Chunk chunk) {
  store_lanes(lanes, Floats(), row, chunk);
}

HWY_INLINE void add_to(Vector lanes, float* row, Chunk chunk) {
  store(lanes + load(row, chunk), row, chunk);
}

/// One row of a Matrix, of either type.
class Row {
 public:
  HWY_INLINE Row(const Matrix& matrix, int64_t row)
      : data_(matrix.row_block(row, 1).data),
        is_half_(matrix.type == Element::bf16),
        accumulates_(matrix.accumulates) {}

  HWY_INLINE explicit operator bool() const { return data_ != nullptr; }

  HWY_INLINE Vector operator[](Chunk chunk) const {
    if (is_half_) return load(static_cast<const hwy::bfloat16_t*>(data_), chunk);
    return load(static_cast<const float*>(data_), chunk);
  }

  /// Stores or adds, as the matrix says; does nothing if the result is not wanted.
  HWY_INLINE void put(Chunk chunk, Vector lanes) const {
    if (data_ == nullptr) return;
    if (accumulates_) lanes += (*this)[chunk];
    if (is_half_) {
      store_lanes(hn::DemoteTo(Halves(), lanes), Halves(), static_cast<hwy::bfloat16_t*>(data_),
                  chunk);
    } else {
      store(lanes, static_cast<float*>(data_), chunk);
    }
  }

 private:
  void* data_;
  bool is_half_;
  bool accumulates_;
};

/// e^x for x up to 88, to about 2e-7, and 0 below -88. It takes half the instructions of Highway's
/// Exp, which also has to be right at both ends of the range.
HWY_INLINE Vector exp(Vector x) {
  // Adding this rounds to a whole number n, and leaves the exponent of 2^n in the lowest bits.
  const Vector shifter = splat(0x1.8p23F + 127);
  const Vector log2e = splat(std::numbers::log2e_v<float>);
  const Vector bounded = hn::Max(splat(-88), x);
  const Vector shifted = hn::MulAdd(bounded, log2e, shifter);
  const Vector rest = hn::MulSub(bounded, log2e, shifted - shifter);
  // Taylor's series of 2^rest, whose k-th coefficient is ln(2)^k / k!.
  Vector series = hn::MulAdd(splat(1.5403530e-4F), rest, splat(1.3333558e-3F));
  series = hn::MulAdd(series, rest, splat(9.6181291e-3F));
  series = hn::MulAdd(series, rest, splat(5.5504109e-2F));
  series = hn::MulAdd(series, rest, splat(2.4022651e-1F));
  series = hn::MulAdd(series, rest, splat(std::numbers::ln2_v<float>));
  series = hn::MulAdd(series, rest, splat(1));
  return series * hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(Words(), shifted)));
}

/// Of a finite number that is not 0. A division of 16 lanes takes as long as 20 multiplications.
HWY_INLINE Vector reciprocal(Vector x) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const Vector estimate = hn::ApproximateReciprocal(x);  // 14 bits, which Newton's step doubles.
  return hn::MulAdd(hn::NegMulAdd(x, estimate, splat(1)), estimate, estimate);
#else
  return splat(1) / x;
#endif
}

HWY_INLINE Vector sigmoid(Vector x) {
  return splat(1) / (splat(1) + exp(hn::Min(splat(80), hn::Neg(x))));
}

HWY_INLINE Vector tanh(Vector x) { return hn::MulSub(splat(2), sigmoid(x + x), splat(1)); }

/// A dropout mask: 0 for a dropped element, 1 / (1 - p) for a kept one.
class Mask {
 public:
  HWY_INLINE explicit Mask(Dropout dropout)
      : offset_(static_cast<uint32_t>(dropout.key)),
        salt_(static_cast<uint32_t>(dropout.key >> 32U)),
        threshold_(static_cast<uint32_t>(static_cast<double>(dropout.probability) * 0x1p32)),
        gain_(1 / (1 - dropout.probability)) {}

  HWY_INLINE explicit operator bool() const { return threshold_ != 0; }

  /// Two rounds of xor-shift and multiply, with half of the key entering before each.
  HWY_INLINE hn::Vec<Words> hash(hn::Vec<Words> index) const {
    const Words tag;
    auto bits = index + hn::Set(tag, offset_);
    bits = (bits ^ hn::ShiftRight<16>(bits)) * hn::Set(tag, 0x7feb352dU);
    return hn::Xor3(bits, hn::ShiftRight<15>(bits), hn::Set(tag, salt_)) *
           hn::Set(tag, 0x846ca68bU);
  }

  HWY_INLINE Vector at(hn::Vec<Words> index) const {
    const auto dropped = hash(index) < hn::Set(Words(), threshold_);
    return hn::IfThenZeroElse(hn::RebindMask(Floats(), dropped), splat(gain_));
  }

  /// Masks the consecutive elements that start at `first`.
  HWY_INLINE Vector apply(Vector lanes, int64_t first) const {
    if (!*this) return lanes;
    const Words tag;
    return lanes * at(hn::Iota(tag, 0) + hn::Set(tag, static_cast<uint32_t>(first)));
  }

 private:
  uint32_t offset_;
  uint32_t salt_;
  uint32_t threshold_;
  float gain_;
};

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
