#pragma once

#include <attnlab/metrics/metric.h>
#include <attnlab/text/links.h>

namespace attnlab::metrics {

/// Alignment error rate (Och and Ney, 2003): 1 - (|A ∩ S| + |A ∩ P|) / (|A| + |S|), where the
/// possible links P include the sure ones S. Its output and its one reference are lines of links,
/// as `text::links_line` writes them.
class Aer final : public Metric {
 public:
  /// The columns of a row of statistics.
  struct Column {
    static constexpr size_t found = 0;           ///< |A|
    static constexpr size_t sure = 1;            ///< |S|
    static constexpr size_t found_sure = 2;      ///< |A ∩ S|
    static constexpr size_t found_possible = 3;  ///< |A ∩ P|
  };

  /// A blank line of gold says that the sentence has no links.
  Aer() : Metric({.literal = true}) {}

  double score(std::span<const double> totals) const override;
  std::string name() const override { return "AER"; }
  bool lower_is_better() const override { return true; }

 private:
  std::string settings(References /*references*/) const override { return "unit:link"; }
  size_t width() const override { return 4; }
  std::u32string segment(std::u32string_view line) const override { return std::u32string(line); }
  void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
             std::span<double> row) const override;
};

/// How one file's links may differ in notation from another's.
struct LinkNotation {
  bool shifted = false;  ///< Words are counted from another number.
  bool reversed = false;
};

/// The difference, if any, without which `output` would fit `gold` far better.
LinkNotation find_other_notation(std::span<const std::string> output,
                                 std::span<const std::string> gold);

/// Joins the links of two directions, both with the source first. It starts from the links that
/// they share, and adds any other that touches one of those and whose words both have no link yet.
text::Links grow_diag(const text::Links& forward, const text::Links& backward);

}  // namespace attnlab::metrics
