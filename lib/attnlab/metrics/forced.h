#pragma once

#include <attnlab/metrics/metric.h>

#include <cstdint>
#include <string>

// The metrics that need no search: the model is made to write each reference.
namespace attnlab::metrics {

/// What a model makes of one reference.
struct ForcedCounts {
  double nats = 0;     ///< Minus its log-probability.
  int64_t tokens = 0;  ///< With the end token.
  int64_t right = 0;   ///< The tokens that were the model's first choice.
  int64_t bytes = 0;   ///< Of the reference, in UTF-8.

  /// The four, between tabs.
  std::string line() const;
};

/// Its "output" is a `ForcedCounts::line` for each sentence. A row holds the same four numbers.
class Forced final : public Metric {
 public:
  enum class Kind : uint8_t { loss, bits_per_byte, accuracy };

  /// A sentence with no reference has a line of zeros.
  explicit Forced(Kind kind) : Metric({.literal = true}), kind_(kind) {}

  double score(std::span<const double> totals) const override;
  std::string name() const override;
  bool lower_is_better() const override { return kind_ != Kind::accuracy; }
  bool is_share() const override { return kind_ == Kind::accuracy; }
  int decimals() const override { return kind_ == Kind::accuracy ? 2 : 4; }

 private:
  std::string settings(References /*references*/) const override { return "unit:token"; }
  size_t width() const override { return 4; }
  std::u32string segment(std::u32string_view line) const override { return std::u32string(line); }
  void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
             std::span<double> row) const override;

  Kind kind_;
};

}  // namespace attnlab::metrics
