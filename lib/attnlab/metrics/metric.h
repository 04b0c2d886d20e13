#pragma once

#include <attnlab/metrics/tokenizer.h>
#include <attnlab/text/subwords.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace attnlab::metrics {

/// One output's sufficient statistics, [sentences, width]. The rows of any subset of sentences add
/// up to the totals from which Metric::score gives that subset's score.
class Statistics {
 public:
  Statistics(size_t sentences, size_t width) : width_(width), counts_(sentences * width) {}

  size_t sentences() const { return counts_.size() / width_; }
  size_t width() const { return width_; }

  std::span<double> row(size_t sentence) { return {&counts_[sentence * width_], width_}; }
  std::span<const double> row(size_t sentence) const {
    return {&counts_[sentence * width_], width_};
  }

  std::vector<double> totals() const;

  /// Those of some sentences alone.
  Statistics of(std::span<const size_t> sentences) const;

 private:
  size_t width_;
  std::vector<double> counts_;
};

/// The `evaluate` section of a config, and the flags of `score`.
struct ScoringOptions {
  Tokenizer tokenizer = Tokenizer::mteval_13a;  ///< BLEU's.
  bool lowercase = false;
  bool nfc = false;
  text::Subwords subwords = text::Subwords::none;    ///< The style of the pieces to join.
  std::vector<std::string> metrics{"bleu", "chrf"};  ///< The first one leads.
  bool posterior_links = false;  ///< Whether word links are read from posteriors, not weights.

  bool wants(std::string_view metric) const;

  /// An output or a reference with its pieces joined and in NFC, as far as is asked for.
  std::string prepared(const std::string& line) const;
};

/// A corpus-level metric, in percent. Text is UTF-8.
class Metric {
 public:
  virtual ~Metric() = default;

  /// `references` holds one or more whole files, [references][sentences], each as long as
  /// `hypotheses`; otherwise this throws InputError.
  Statistics statistics(std::span<const std::string> hypotheses,
                        std::span<const std::vector<std::string>> references) const;

  /// The score of a whole output.
  double corpus_score(std::span<const std::string> hypotheses,
                      std::span<const std::vector<std::string>> references) const {
    return score(statistics(hypotheses, references).totals());
  }

  /// The score of a sum of rows of statistics().
  virtual double score(std::span<const double> totals) const = 0;

  /// For headings: such as "BLEU", "chrF" or "WER".
  virtual std::string name() const = 0;

  /// True of error rates. Those of edits can exceed 100.
  virtual bool lower_is_better() const { return false; }

  /// Every setting that affects the score, in sacreBLEU's notation, and attnlab's version.
  std::string signature(size_t references) const;

 protected:
  explicit Metric(ScoringOptions options) : options_(std::move(options)) {}

 private:
  virtual std::string settings() const = 0;
  virtual size_t width() const = 0;
  /// The words of `line`, joined by single spaces.
  virtual std::u32string segment(std::u32string_view line) const = 0;
  /// Fills `row`, which starts as zeros, for one segmented sentence.
  virtual void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
                     std::span<double> row) const = 0;

  ScoringOptions options_;
};

}  // namespace attnlab::metrics
