#pragma once

#include <attnlab/metrics/metric.h>

#include <cstdint>

namespace attnlab::metrics {

/// The share of lines that equal a reference, word for word. A row is 1 or 0, and then 1.
class Exact final : public Metric {
 public:
  explicit Exact(const ScoringOptions& options = {}) : Metric(options) {}

  double score(std::span<const double> totals) const override;
  std::string name() const override { return "Exact"; }

 private:
  std::string settings(References /*references*/) const override { return "unit:line"; }
  size_t width() const override { return 2; }
  std::u32string segment(std::u32string_view line) const override;
  void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
             std::span<double> row) const override;
};

/// Insertions, deletions and substitutions over the references' length. Any run of white space is
/// one space. A row holds the edits and the length of the reference that needs the fewest.
class EditRate final : public Metric {
 public:
  enum class Unit : uint8_t { word, character };

  explicit EditRate(Unit unit, const ScoringOptions& options = {}) : Metric(options), unit_(unit) {}

  double score(std::span<const double> totals) const override;
  std::string name() const override { return unit_ == Unit::word ? "WER" : "CER"; }
  bool lower_is_better() const override { return true; }
  bool is_share() const override { return false; }

 private:
  std::string settings(References references) const override;
  size_t width() const override { return 2; }
  std::u32string segment(std::u32string_view line) const override;
  void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
             std::span<double> row) const override;

  Unit unit_;
};

}  // namespace attnlab::metrics
