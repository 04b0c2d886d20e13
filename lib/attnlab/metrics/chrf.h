#pragma once

#include <attnlab/metrics/metric.h>

namespace attnlab::metrics {

/// Popović (2015, 2017), with sacreBLEU's defaults: character 6-grams without whitespace, beta 2.
/// A row of statistics holds, for each order, the hypothesis's n-grams, the reference's, and the
/// matches.
class Chrf final : public Metric {
 public:
  /// Two orders of words give chrF++.
  explicit Chrf(const ScoringOptions& options = {}, size_t word_orders = 0)
      : Metric(options), word_orders_(word_orders) {}

  double score(std::span<const double> totals) const override;
  std::string name() const override { return "chrF" + std::string(word_orders_, '+'); }

 private:
  std::string settings(References references) const override;
  size_t width() const override;
  std::u32string segment(std::u32string_view line) const override;
  void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
             std::span<double> row) const override;

  size_t word_orders_;
};

}  // namespace attnlab::metrics
