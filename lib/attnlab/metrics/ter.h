#pragma once

#include <attnlab/metrics/metric.h>

namespace attnlab::metrics {

/// Snover et al. (2006), with sacreBLEU's defaults: without case, and with words as spaces divide
/// them. A row holds the fewest edits to any reference, and the references' mean length.
class Ter final : public Metric {
 public:
  explicit Ter(const ScoringOptions& options = {})
      : Metric({.lowercase = true,
                .nfc = options.nfc,
                .subwords = options.subwords,
                .literal = options.literal}) {}

  double score(std::span<const double> totals) const override;
  std::string name() const override { return "TER"; }
  bool lower_is_better() const override { return true; }
  bool is_share() const override { return false; }

 private:
  std::string settings(References /*references*/) const override {
    return "tok:tercom|norm:no|punct:yes|asian:no";
  }
  size_t width() const override { return 2; }
  std::u32string segment(std::u32string_view line) const override;
  void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
             std::span<double> row) const override;
};

}  // namespace attnlab::metrics
