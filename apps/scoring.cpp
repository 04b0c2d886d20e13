#include "scoring.h"

#include <attnlab/base/error.h>
#include <attnlab/base/log.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/metrics/warnings.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/links.h>
#include <attnlab/text/unicode.h>

#include <algorithm>
#include <utility>

namespace attnlab::app {
namespace {

/// A blank line is a sentence too, so it is never dropped; but it is easy to overlook.
void point_out_blank_surplus(const std::string& name, std::span<const std::string> lines,
                             size_t expected) {
  if (lines.size() > expected && std::ranges::all_of(lines.subspan(expected), text::is_blank)) {
    log::warn("{} has only blank lines after line {}, and they count as sentences", name, expected);
  }
}

}  // namespace

void Scoring::declare(CLI::App& flags) {
  flags.add_option("REF", reference_paths_, "Reference translations, or gold links for aer")
      ->required()
      ->type_name("FILE");
  flags.validate_optional_arguments();  // Or -m would take the files after it for metrics.
  flags.add_option("-m,--metrics", options_.metrics, "The metrics to compute (default: bleu chrf)")
      ->delimiter(',')
      ->transform(CLI::IsMember(metrics::metric_names(), CLI::ignore_case));
  flags.add_option("--tokenize", tokenizer_, "How BLEU splits words (default: 13a)")
      ->transform(CLI::IsMember(metrics::tokenizer_names(), CLI::ignore_case));
  flags.add_flag("--lowercase", options_.lowercase, "Ignore case, in every metric");
  flags.add_flag("--nfc", options_.nfc, "Normalise outputs and references to Unicode's NFC");
  flags.add_option("--subwords", subwords_, "Join pieces that are marked in this style")
      ->transform(CLI::IsMember(text::subword_names(), CLI::ignore_case));
  flags.add_option("--gold-from", gold_from_, "For aer: the first word's number in the gold links")
      ->check(CLI::Range(0, 1));
  flags.add_flag("--reversed", reversed_, "For aer: the output's links have the target first");
  flags.add_option("--input-column", input_column_, "The column of the output, if it is a table")
      ->type_name("COLUMN");
  reading_.declare(flags, ReadingFlags::Sides::targets);
}

void Scoring::check_flags() const {
  if (!tokenizer_.empty() && !options_.wants("bleu")) {
    throw InputError("--tokenize affects only BLEU, which --metrics omits");
  }
  if (!options_.wants("aer")) {
    if (gold_from_ || reversed_) throw InputError("--gold-from and --reversed need --metrics aer");
    return;
  }
  if (!std::ranges::all_of(options_.metrics, metrics::scores_links) ||
      reference_paths_.size() > 1) {
    throw InputError("aer scores links against one file of gold links, and no other metric does");
  }
  if (options_.lowercase || options_.nfc || !(subwords_ + input_column_).empty() ||
      reading_.any_given()) {
    throw InputError("aer scores links, so flags about text and columns have no effect on it");
  }
}

void Scoring::load() {
  check_flags();
  if (!tokenizer_.empty()) options_.tokenizer = metrics::parse_tokenizer(tokenizer_);
  if (!subwords_.empty()) options_.subwords = text::parse_subwords(subwords_);
  for (const std::string& key : metrics::metric_names()) {
    if (options_.wants(key)) choices_.push_back({key, metrics::make_metric(key, options_)});
  }
  const bool links = options_.wants("aer");
  for (const std::string& path : reference_paths_) {
    claim(path);
    for (auto& lines :
         links ? std::vector<std::vector<std::string>>{text::read_links({path, gold_from_})}
               : text::read_records(reading_.targets(path))) {
      check_length(path, lines);
      references_.push_back(std::move(lines));
    }
  }
  if (links) return;
  for (const std::string& warning : metrics::reference_warnings(references_, options_)) {
    log::warn("{}", warning);
  }
}

std::vector<std::string> Scoring::read_output(const std::string& path) {
  claim(path);
  if (options_.wants("aer")) return read_output_links(path);
  std::vector<std::string> lines =
      text::read_records(ReadingFlags::output(path, input_column_)).front();
  check_length(path, lines);
  for (const std::string& warning : metrics::output_warnings(lines, references_, options_)) {
    log::warn("{}: {}", text::input_name(path), warning);
  }
  return lines;
}

std::vector<std::string> Scoring::read_output_links(const std::string& path) {
  std::vector<std::string> lines =
      text::read_links({.path = path, .target_first = reversed_}, references_.front().size());
  check_length(path, lines);
  std::vector<std::string> turned;
  turned.reserve(lines.size());
  for (const std::string& line : lines) {
    turned.push_back(text::links_line(text::reversed(text::parse_links(line))));
  }
  const metrics::Metric& aer = *choices_.front().metric;
  constexpr double telling_gap = 10;
  if (aer.corpus_score(turned, references_) + telling_gap < aer.corpus_score(lines, references_)) {
    log::warn("{}: the links fit far better with their sides exchanged; {} --reversed",
              text::input_name(path), reversed_ ? "leave out" : "add");
  }
  return lines;
}

void Scoring::claim(const std::string& path) {
  if (path == "-" && std::exchange(stdin_taken_, true)) {
    throw InputError("only one of the files can come from standard input");
  }
}

void Scoring::check_length(const std::string& path, const std::vector<std::string>& lines) const {
  const std::string name = text::input_name(path);
  if (!references_.empty()) {
    const std::string first_name = text::input_name(reference_paths_.front());
    const std::vector<std::string>& first = references_.front();
    point_out_blank_surplus(name, lines, first.size());
    point_out_blank_surplus(first_name, first, lines.size());
    text::require_equal_counts(name, lines.size(), first_name, first.size());
  }
  if (lines.empty()) throw InputError({name}, "there are no lines to score");
}

}  // namespace attnlab::app
