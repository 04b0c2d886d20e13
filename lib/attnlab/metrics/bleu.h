#pragma once

#include <attnlab/metrics/metric.h>
#include <attnlab/metrics/tokenizer.h>

#include <array>

namespace attnlab::metrics {

/// Papineni et al. (2002), with sacreBLEU's defaults: 4-grams and exponential smoothing.
class Bleu final : public Metric {
 public:
  static constexpr size_t orders = 4;

  /// The columns of a row of statistics. `matches` and `ngrams` are each the first of `orders`.
  struct Column {
    static constexpr size_t hypothesis_length = 0;
    static constexpr size_t reference_length = 1;
    static constexpr size_t matches = 2;
    static constexpr size_t ngrams = matches + orders;
    static constexpr size_t end = ngrams + orders;
  };

  /// What the score is made of.
  struct Parts {
    std::array<double, orders> precisions{};  ///< Smoothed, in percent.
    double brevity_penalty = 1;
  };

  explicit Bleu(const ScoringOptions& options = {})
      : Metric(options), tokenizer_(options.tokenizer) {}

  static Parts parts(std::span<const double> totals);
  double score(std::span<const double> totals) const override;
  std::string name() const override { return "BLEU"; }

 private:
  std::string settings(References references) const override;
  size_t width() const override { return Column::end; }
  std::u32string segment(std::u32string_view line) const override;
  void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
             std::span<double> row) const override;

  Tokenizer tokenizer_;
};

}  // namespace attnlab::metrics
