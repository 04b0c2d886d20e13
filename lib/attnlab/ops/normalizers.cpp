// Each finds a row's support outside autograd. On its support it has a closed form, or nearly, and
// differentiating that gives the exact gradient.
#include <ATen/ATen.h>
#include <attnlab/ops/layout.h>
#include <attnlab/ops/normalizers.h>

#include <limits>
#include <tuple>

namespace attnlab::ops {
namespace {

/// Each row less its maximum. No threshold lies below -1, so the floor changes no weight.
Tensor below_maximum(const Tensor& scores) {
  return (scores - scores.detach().amax(-1, true)).clamp_min(-2);
}

/// Rows in falling order, with the ranks 1, 2, ... of their entries.
struct Ranking {
  explicit Ranking(const Tensor& rows)
      : sorted(std::get<0>(rows.detach().sort(-1, /*descending=*/true))),
        ranks(at::arange(1, rows.size(-1) + 1, sorted.options())) {}

  /// 1 for the entries of `rows` that get weight, and else 0. `fits` says for each rank whether its
  /// entry would get weight if the row ended there.
  Tensor support(const Tensor& rows, const Tensor& fits) const {
    const Tensor smallest = sorted.gather(-1, fits.sum(-1, true).clamp_min(1) - 1);
    return (rows >= smallest).to(rows.scalar_type());
  }

  Tensor sorted;
  Tensor ranks;
};

}  // namespace

Tensor sparsemax(const Tensor& scores) {
  const Tensor z = below_maximum(scores);
  const Ranking row(z);
  const Tensor support = row.support(z, row.ranks * row.sorted > row.sorted.cumsum(-1) - 1);
  const Tensor threshold = ((z * support).sum(-1, true) - 1) / support.sum(-1, true);
  return (z - threshold).clamp_min(0) * support;
}

Tensor entmax15(const Tensor& scores) {
  const Tensor z = below_maximum(scores / 2);
  const Ranking row(z);
  // What the larger entries would weigh together if t were as high as this entry.
  const Tensor mass = row.sorted.square().cumsum(-1) - 2 * row.sorted * row.sorted.cumsum(-1) +
                      row.ranks * row.sorted.square();
  const Tensor support = row.support(z, mass < 1);
  const Tensor count = support.sum(-1, true);
  const Tensor centred = (z - (z * support).sum(-1, true) / count) * support;
  return (centred + at::sqrt((1 - centred.square().sum(-1, true)) / count)).square() * support;
}

Tensor entmax(const Tensor& scores, const Tensor& alpha) {
  // Below this floor no score has weight, even at the lowest alpha that a formula allows.
  const Tensor z = (scores - scores.detach().amax(-1, true)).clamp_min(-200) * (alpha - 1);
  const Tensor exponent = 1 / (alpha - 1);
  const auto powers = [](const Tensor& base, const Tensor& power) {
    return at::where(base > 0, base, 1).pow(power) * (base > 0);
  };
  Tensor threshold = at::full_like(z.narrow(-1, 0, 1), -1);
  {
    const at::NoGradGuard no_grad;
    for (int round = 1; round <= (z.scalar_type() == at::kDouble ? 53 : 24); ++round) {
      const Tensor middle = threshold + std::ldexp(1.0, -round);
      threshold = at::where(powers(z - middle, exponent).sum(-1, true) >= 1, middle, threshold);
    }
  }
  // A step of Newton's method, which moves the threshold by nothing but gives it its gradient.
  const Tensor excess = powers(z - threshold, exponent).sum(-1, true);
  const Tensor slope = (exponent * powers(z - threshold, exponent - 1).sum(-1, true)).detach();
  const Tensor weights = powers(z - threshold - (excess - excess.detach()) / slope, exponent);
  return weights / weights.sum(-1, true);
}

Tensor kth_largest(const Tensor& scores, int64_t k) {
  if (k > scores.size(-1)) {
    return at::full_like(scores.narrow(-1, 0, 1), -std::numeric_limits<double>::infinity());
  }
  return std::get<0>(scores.detach().topk(k)).narrow(-1, k - 1, 1);
}

Tensor over_visible(const Tensor& scores, const std::function<Tensor(const Tensor&)>& normalize) {
  const Tensor hidden = scores.isneginf();
  return normalize(scores.masked_fill(hidden.all(-1, true), 0)).masked_fill(hidden, 0);
}

}  // namespace attnlab::ops
