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

/// One or more whole files, [references][sentences].
using References = std::span<const std::vector<std::string>>;

/// One output's sufficient statistics, [sentences, width]. The rows of any subset of sentences add
/// up to the totals from which Metric::score gives that subset's score.
class Statistics {
 public:
  Statistics(size_t sentences, size_t width)
      : width_(width), counts_(sentences * width), skipped_(sentences) {}

  size_t sentences() const { return counts_.size() / width_; }
  size_t width() const { return width_; }

  std::span<double> row(size_t sentence) { return {&counts_[sentence * width_], width_}; }
  std::span<const double> row(size_t sentence) const {
    return {&counts_[sentence * width_], width_};
  }

  std::vector<double> totals() const;

  /// Those of some sentences alone.
  Statistics of(std::span<const size_t> sentences) const;

  /// Marks a sentence that has no reference. Its row stays zero, so it adds to no score.
  void skip(size_t sentence) { skipped_[sentence] = true; }

  /// The sentences that are not skipped.
  std::vector<size_t> scored() const;

 private:
  size_t width_;
  std::vector<double> counts_;
  std::vector<bool> skipped_;
};

/// The `evaluate` section of a config, and the flags of `score`.
struct ScoringOptions {
  Tokenizer tokenizer = Tokenizer::mteval_13a;  ///< BLEU's.
  bool lowercase = false;
  bool nfc = false;
  text::Subwords subwords = text::Subwords::none;    ///< The style of the pieces to join.
  std::vector<std::string> metrics{"bleu", "chrf"};  ///< The first one leads.
  bool posterior_links = false;  ///< Whether word links are read from posteriors, not weights.
  /// As in sacreBLEU and jiwer: a blank reference is one of no words, and spaces differ by kind.
  bool literal = false;

  bool wants(std::string_view metric) const;

  /// An output or a reference with its pieces joined and in NFC, as far as is asked for.
  std::string prepared(const std::string& line) const;
  std::vector<std::string> prepared(std::span<const std::string> lines) const;
  /// The lines of one file after another.
  std::vector<std::string> prepared(References references) const;
};

/// A corpus-level metric. Text is UTF-8.
class Metric {
 public:
  virtual ~Metric() = default;

  /// Throws InputError unless there are references, each as long as `hypotheses`. A blank line is
  /// no reference, and a sentence with no other is skipped.
  Statistics statistics(std::span<const std::string> hypotheses, References references) const;

  /// The score of a whole output.
  double corpus_score(std::span<const std::string> hypotheses, References references) const {
    return score(statistics(hypotheses, references).totals());
  }

  /// The score of a sum of rows of statistics().
  virtual double score(std::span<const double> totals) const = 0;

  /// For headings: such as "BLEU", "chrF" or "WER".
  virtual std::string name() const = 0;

  /// True of error rates and losses.
  virtual bool lower_is_better() const { return false; }

  /// Whether every score lies between 0 and 100. Edits and losses have no upper limit.
  virtual bool is_share() const { return true; }

  /// How many are printed.
  virtual int decimals() const { return 2; }

  /// Every setting that affects the score, in sacreBLEU's notation, and attnlab's version. Give
  /// the `outputs` too if their spaces may be uneven, as a model's never are.
  std::string signature(References references, References outputs = {}) const;
  /// For so many references of ordinary text.
  std::string signature(size_t references) const {
    return signature(std::vector<std::vector<std::string>>(references));
  }

 protected:
  explicit Metric(ScoringOptions options) : options_(std::move(options)) {}

  const ScoringOptions& options() const { return options_; }

 private:
  virtual std::string settings(References references) const = 0;
  virtual size_t width() const = 0;
  /// The words of `line`, joined by single spaces.
  virtual std::u32string segment(std::u32string_view line) const = 0;
  /// Fills `row`, which starts as zeros, for one segmented sentence.
  virtual void count(std::u32string_view hypothesis, std::span<const std::u32string> references,
                     std::span<double> row) const = 0;

  ScoringOptions options_;
};

}  // namespace attnlab::metrics
