#include "scoring.h"

#include <attnlab/base/error.h>
#include <attnlab/base/log.h>
#include <attnlab/metrics/chrf.h>
#include <attnlab/metrics/warnings.h>
#include <attnlab/text/lines.h>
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
  flags.add_option("REF", reference_paths_, "Reference translations, one sentence a line")
      ->required()
      ->type_name("FILE");
  flags.validate_optional_arguments();  // Or -m would take the files after it for metrics.
  flags.add_option("-m,--metrics", keys_, "The metrics to compute (default: bleu chrf)")
      ->delimiter(',')
      ->transform(CLI::IsMember({"bleu", "chrf", "chrf++"}, CLI::ignore_case));
  flags.add_option("--tokenize", tokenizer_, "How BLEU splits words (default: 13a)")
      ->transform(CLI::IsMember(metrics::tokenizer_names(), CLI::ignore_case));
  flags.add_flag("--lowercase", lowercase_, "Ignore case, in every metric");
}

void Scoring::load() {
  bleu_.lowercase = lowercase_;
  if (!tokenizer_.empty()) {
    if (!wants("bleu")) throw InputError("--tokenize affects only BLEU, which --metrics omits");
    bleu_.tokenizer = metrics::parse_tokenizer(tokenizer_);
  }
  if (wants("bleu")) choices_.push_back({"bleu", std::make_unique<metrics::Bleu>(bleu_)});
  for (const auto& [key, word_orders] : {std::pair("chrf", 0U), std::pair("chrf++", 2U)}) {
    const metrics::ChrfOptions options{.word_orders = word_orders, .lowercase = lowercase_};
    if (wants(key)) choices_.push_back({key, std::make_unique<metrics::Chrf>(options)});
  }
  for (const std::string& path : reference_paths_) references_.push_back(read(path));
}

std::vector<std::string> Scoring::read_output(const std::string& path) {
  std::vector<std::string> lines = read(path);
  // chrF looks at characters, so advice about BLEU's tokenizer does not apply to it.
  metrics::BleuOptions options = bleu_;
  if (!wants("bleu")) options.tokenizer = metrics::Tokenizer::character;
  for (const std::string& warning : metrics::scoring_warnings(lines, references_, options)) {
    log::warn("{}: {}", text::input_name(path), warning);
  }
  return lines;
}

std::vector<std::string> Scoring::read(const std::string& path) {
  if (path == "-" && std::exchange(stdin_taken_, true)) {
    throw InputError("only one of the files can come from standard input");
  }
  const std::string name = text::input_name(path);
  std::vector<std::string> lines = text::read_lines(path);
  if (!references_.empty()) {
    const std::string first_name = text::input_name(reference_paths_.front());
    const std::vector<std::string>& first = references_.front();
    point_out_blank_surplus(name, lines, first.size());
    point_out_blank_surplus(first_name, first, lines.size());
    text::require_equal_counts(name, lines.size(), first_name, first.size());
  }
  if (lines.empty()) throw InputError({name}, "there are no lines to score");
  return lines;
}

bool Scoring::wants(const std::string& key) const {
  return std::ranges::find(keys_, key) != keys_.end();
}

}  // namespace attnlab::app
