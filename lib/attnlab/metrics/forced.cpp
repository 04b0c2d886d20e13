#include <attnlab/base/error.h>
#include <attnlab/metrics/forced.h>
#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <sstream>

namespace attnlab::metrics {

std::string ForcedCounts::line() const {
  return fmt::format("{:.9g}\t{}\t{}\t{}", nats, tokens, right, bytes);
}

double Forced::score(std::span<const double> totals) const {
  const double nats = totals[0];
  const double tokens = std::max(totals[1], 1.0);
  switch (kind_) {
    case Kind::loss:
      return nats / tokens;
    case Kind::bits_per_byte:
      return nats / std::numbers::ln2 / std::max(totals[3], 1.0);
    case Kind::accuracy:
      break;
  }
  return 100 * totals[2] / tokens;
}

std::string Forced::name() const {
  return kind_ == Kind::loss ? "loss" : kind_ == Kind::accuracy ? "accuracy" : "bits per byte";
}

void Forced::count(std::u32string_view hypothesis, std::span<const std::u32string> /*references*/,
                   std::span<double> row) const {
  std::istringstream fields(std::string(hypothesis.begin(), hypothesis.end()));
  for (double& number : row) fields >> number;
  if (!fields) throw InputError("a line of losses needs four numbers");
}

}  // namespace attnlab::metrics
