#include <attnlab/base/error.h>
#include <attnlab/base/utf8.h>
#include <attnlab/base/version.h>
#include <attnlab/metrics/metric.h>
#include <attnlab/metrics/unicode.h>
#include <fmt/format.h>

namespace attnlab::metrics {

std::vector<double> Statistics::totals() const {
  std::vector<double> sums(width_);
  for (size_t start = 0; start < counts_.size(); start += width_) {
    for (size_t column = 0; column < width_; ++column) sums[column] += counts_[start + column];
  }
  return sums;
}

Statistics Metric::statistics(std::span<const std::string> hypotheses,
                              std::span<const std::vector<std::string>> references) const {
  if (references.empty()) throw InputError("a score needs at least one reference");
  for (const std::vector<std::string>& file : references) {
    if (file.size() != hypotheses.size()) {
      throw InputError(fmt::format("the output has {} lines but a reference has {}",
                                   hypotheses.size(), file.size()));
    }
  }
  const auto prepare = [this](const std::string& line) {
    return segment(lowercase_ ? lowercased(decode_utf8(line)) : decode_utf8(line));
  };
  Statistics result(hypotheses.size(), width());
  std::vector<std::u32string> targets(references.size());
  for (size_t sentence = 0; sentence < hypotheses.size(); ++sentence) {
    for (size_t file = 0; file < references.size(); ++file) {
      targets[file] = prepare(references[file][sentence]);
    }
    count(prepare(hypotheses[sentence]), targets, result.row(sentence));
  }
  return result;
}

std::string Metric::signature(size_t references) const {
  return fmt::format("nrefs:{}|case:{}|{}|version:attnlab-{}", references,
                     lowercase_ ? "lc" : "mixed", settings(), version());
}

}  // namespace attnlab::metrics
