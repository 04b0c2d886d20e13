#pragma once

#include <attnlab/metrics/metric.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reading_flags.h"

namespace attnlab::app {

/// What `score` and `compare` share: the references, and the flags that choose the metrics.
class Scoring {
 public:
  struct Choice {
    std::string key;  ///< As `--metrics` and the JSON output spell it.
    std::unique_ptr<metrics::Metric> metric;
  };

  void declare(CLI::App& flags);

  /// Checks the flags and reads the references.
  void load();

  /// Reads a system's output, checks its length, and warns if it does not suit the references.
  std::vector<std::string> read_output(const std::string& path);

  const std::vector<Choice>& choices() const { return choices_; }
  const std::vector<std::vector<std::string>>& references() const { return references_; }

 private:
  void check_flags() const;
  void claim(const std::string& path);
  void check_length(const std::string& path, const std::vector<std::string>& lines) const;
  std::vector<std::string> read_output_links(const std::string& path);

  std::vector<std::string> reference_paths_;
  metrics::ScoringOptions options_;
  std::string tokenizer_;
  std::string subwords_;
  ReadingFlags reading_;
  std::string input_column_;
  std::optional<int64_t> gold_from_;
  bool reversed_ = false;

  bool stdin_taken_ = false;
  std::vector<Choice> choices_;
  std::vector<std::vector<std::string>> references_;
};

}  // namespace attnlab::app
