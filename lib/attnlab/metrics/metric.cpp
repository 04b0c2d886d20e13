#include <attnlab/base/error.h>
#include <attnlab/base/utf8.h>
#include <attnlab/base/version.h>
#include <attnlab/metrics/metric.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/text/unicode.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab::metrics {

bool ScoringOptions::wants(std::string_view metric) const {
  return std::ranges::find(metrics, metric) != metrics.end();
}

std::string ScoringOptions::prepared(const std::string& line) const {
  const std::string joined = text::join_subwords(line, subwords);
  return nfc ? text::composed(joined) : joined;
}

std::vector<std::string> ScoringOptions::prepared(std::span<const std::string> lines) const {
  std::vector<std::string> result;
  result.reserve(lines.size());
  for (const std::string& line : lines) result.push_back(prepared(line));
  return result;
}

std::vector<std::string> ScoringOptions::prepared(References references) const {
  std::vector<std::string> result;
  for (const std::vector<std::string>& file : references) {
    for (const std::string& line : file) result.push_back(prepared(line));
  }
  return result;
}

std::vector<double> Statistics::totals() const {
  std::vector<double> sums(width_);
  for (size_t start = 0; start < counts_.size(); start += width_) {
    for (size_t column = 0; column < width_; ++column) sums[column] += counts_[start + column];
  }
  return sums;
}

Statistics Statistics::of(std::span<const size_t> sentences) const {
  Statistics part(sentences.size(), width_);
  for (size_t index = 0; index < sentences.size(); ++index) {
    std::ranges::copy(row(sentences[index]), part.row(index).begin());
    if (skipped_[sentences[index]]) part.skip(index);
  }
  return part;
}

std::vector<size_t> Statistics::scored() const {
  std::vector<size_t> indices;
  for (size_t sentence = 0; sentence < sentences(); ++sentence) {
    if (!skipped_[sentence]) indices.push_back(sentence);
  }
  return indices;
}

Statistics Metric::statistics(std::span<const std::string> hypotheses,
                              References references) const {
  if (references.empty()) throw InputError("a score needs at least one reference");
  for (const std::vector<std::string>& file : references) {
    if (file.size() != hypotheses.size()) {
      throw InputError(fmt::format("the output has {} lines but a reference has {}",
                                   hypotheses.size(), file.size()));
    }
  }
  const auto prepare = [this](const std::string& line) {
    const std::u32string letters = decode_utf8(options_.prepared(line));
    return segment(options_.lowercase ? lowercased(letters) : letters);
  };
  Statistics result(hypotheses.size(), width());
  for (size_t sentence = 0; sentence < hypotheses.size(); ++sentence) {
    std::vector<std::u32string> targets;
    for (const std::vector<std::string>& file : references) {
      const std::string& line = file[sentence];
      if (options_.literal || !text::is_blank(line)) targets.push_back(prepare(line));
    }
    if (targets.empty()) {
      result.skip(sentence);
    } else {
      count(prepare(hypotheses[sentence]), targets, result.row(sentence));
    }
  }
  return result;
}

std::string Metric::signature(References references, References outputs) const {
  const bool varies = !options_.literal && std::ranges::any_of(references, [](const auto& file) {
    return std::ranges::any_of(file, text::is_blank);
  });
  // The longer names what either side calls for.
  std::string fields =
      std::max(settings(references), settings(outputs)) + (options_.nfc ? "|unicode:nfc" : "");
  if (options_.subwords != text::Subwords::none) {
    fields += "|subwords:" + text::subword_name(options_.subwords);
  }
  return fmt::format("nrefs:{}|case:{}|{}|version:attnlab-{}",
                     varies ? "var" : std::to_string(references.size()),
                     options_.lowercase ? "lc" : "mixed", fields, version());
}

}  // namespace attnlab::metrics
