#pragma once

#include <attnlab/metrics/metric.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reading_flags.h"

namespace attnlab::app {

/// What `score` and `compare` share: the files, and the flags that choose the metrics.
class Scoring {
 public:
  using Files = std::vector<std::vector<std::string>>;  ///< [files][sentences]

  struct Choice {
    std::string key;  ///< As `--metrics` and the JSON output spell it.
    std::unique_ptr<metrics::Metric> metric;
  };

  void declare(CLI::App& flags);

  /// Reads the references and the outputs in `paths`, and suits to them each flag that is not
  /// given. Returns the outputs.
  Files load(const std::vector<std::string>& paths);

  const std::vector<Choice>& choices() const { return choices_; }
  const Files& references() const { return references_; }

  /// How many sentences have a reference.
  size_t scored_sentences() const;

 private:
  void check_flags() const;
  Files load_text(const std::vector<std::string>& paths);
  Files load_links(const std::vector<std::string>& paths);
  void suit(const Files& outputs);
  void check_output(const std::string& path, const std::vector<std::string>& lines) const;
  std::set<std::string> given() const;

  std::vector<std::string> reference_paths_;
  std::vector<std::string> metrics_;
  metrics::ScoringOptions options_;
  std::string tokenizer_;
  std::string subwords_;
  std::optional<bool> nfc_;
  ReadingFlags reading_;
  std::string input_format_;
  std::string input_column_;
  std::optional<int64_t> gold_from_;
  std::optional<int64_t> input_from_;
  std::optional<bool> reversed_;

  std::vector<Choice> choices_;
  Files references_;
};

}  // namespace attnlab::app
