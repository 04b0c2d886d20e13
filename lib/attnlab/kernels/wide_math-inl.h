// Functions that are right for every float, as a user's formula needs them.
#if defined(ATTNLAB_KERNELS_WIDE_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ATTNLAB_KERNELS_WIDE_MATH_INL_H
#undef ATTNLAB_KERNELS_WIDE_MATH_INL_H
#else
#define ATTNLAB_KERNELS_WIDE_MATH_INL_H
#endif

#include <attnlab/kernels/simd-inl.h>
#include <hwy/contrib/math/math-inl.h>

#include <limits>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

inline constexpr float float_infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_anumber = std::numeric_limits<float>::quiet_NaN();

HWY_INLINE Vector wide_exp(Vector x) {
  return hn::IfThenElse(x <= splat(88), exp(x), x * splat(float_infinity));
}

HWY_INLINE Vector wide_log(Vector x) {
  const Vector beyond = hn::IfThenElse(x < zeros(), splat(not_anumber),
                                       hn::IfThenElse(x == zeros(), splat(-float_infinity), x));
  return hn::IfThenElse(hn::And(x > zeros(), x < splat(float_infinity)), hn::Log(Floats(), x),
                        beyond);
}

/// The quotient makes up for what 1 + x has rounded away.
HWY_INLINE Vector wide_log1p(Vector x) {
  const Vector sum = splat(1) + x;
  return hn::IfThenElse(hn::Or(sum == splat(1), sum == splat(float_infinity)), x,
                        wide_log(sum) * (x / (sum - splat(1))));
}

HWY_INLINE Vector wide_sigmoid(Vector x) { return splat(1) / (splat(1) + wide_exp(hn::Neg(x))); }

/// Near 0 the difference would lose its digits, so the series takes over.
HWY_INLINE Vector wide_tanh(Vector x) {
  const Vector square = x * x;
  const Vector terms =
      hn::MulAdd(hn::MulAdd(square, splat(-17.F / 315), splat(2.F / 15)), square, splat(-1.F / 3));
  return hn::IfThenElse(square < splat(0.04F), hn::MulAdd(terms * square, x, x),
                        hn::MulSub(splat(2), wide_sigmoid(x + x), splat(1)));
}

/// max(x, 0) + log(1 + e) for e = exp(-|x|), and log(1 + e) = 2 atanh(e / (2 + e)), by its series.
HWY_INLINE Vector softplus(Vector x) {
  const Vector e = exp(hn::Neg(hn::Abs(x)));
  const Vector ratio = e / (splat(2) + e), square = ratio * ratio;
  Vector series = splat(2.F / 13);
  for (const float term : {2.F / 11, 2.F / 9, 2.F / 7, 2.F / 5, 2.F / 3, 2.F}) {
    series = hn::MulAdd(series, square, splat(term));
  }
  return hn::MulAdd(series, ratio, hn::IfThenZeroElse(x <= zeros(), x));
}

/// Whole powers of whole numbers are rounded, since comparisons and `floor` may follow.
HWY_INLINE Vector power(Vector base, Vector exponent) {
  const Vector size = wide_exp(exponent * wide_log(hn::Abs(base)));
  const auto whole = hn::Floor(exponent) == exponent;
  const auto exact = hn::And(hn::And(whole, exponent > zeros()), hn::Floor(base) == base);
  const Vector rounded = hn::IfThenElse(exact, hn::Round(size), size);
  const Vector half = exponent * splat(0.5F);
  const Vector sign = hn::IfThenElse(hn::Floor(half) == half, splat(1), splat(-1));
  const Vector of_negative = hn::IfThenElse(whole, sign * rounded, splat(not_anumber));
  return hn::IfThenElse(hn::Or(exponent == zeros(), base == splat(1)), splat(1),
                        hn::IfThenElse(base < zeros(), of_negative, rounded));
}

/// Box and Muller's standard normal numbers, from a hash and that hash's hash.
HWY_INLINE Vector normal(const Mask& draws, hn::Vec<Words> index) {
  const hn::RebindToSigned<Floats> integers;
  const auto hash = draws.hash(index);
  const auto uniform = [&](hn::Vec<Words> half) ATTNLAB_INLINED {
    return (hn::ConvertTo(Floats(), hn::BitCast(integers, half)) + splat(0.5F)) * splat(0x1p-16F);
  };
  const Vector radius = hn::Sqrt(splat(-2) * hn::Log(Floats(), uniform(hn::ShiftRight<16>(hash))));
  const Vector turn = uniform(hn::ShiftRight<16>(draws.hash(hash)));
  return radius * hn::Cos(Floats(), turn * splat(2 * std::numbers::pi_v<float>));
}

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
