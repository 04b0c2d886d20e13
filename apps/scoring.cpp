#include "scoring.h"

#include <attnlab/base/counted.h>
#include <attnlab/base/error.h>
#include <attnlab/base/log.h>
#include <attnlab/metrics/alignment.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/metrics/suitable.h>
#include <attnlab/metrics/warnings.h>
#include <attnlab/text/appearance.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/links.h>
#include <attnlab/text/unicode.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace attnlab::app {
namespace {

/// `longer` has just given `fields`, and `shorter` has ended.
[[noreturn]] void refuse_unequal(text::RecordReader& longer, std::vector<std::string> fields,
                                 const text::RecordReader& shorter) {
  constexpr int64_t most_counted = 1'000'000;
  const int64_t limit = shorter.count() + most_counted;
  bool blank = true;
  for (bool more = true; more && longer.count() <= limit; more = longer.next(fields)) {
    blank = blank && std::ranges::all_of(fields, text::is_blank);
  }
  const bool ended = longer.count() <= limit;
  throw InputError(fmt::format(
      "{} has {}{} but {} has {}{}", longer.name(), ended ? "" : "more than ",
      counted(std::min(longer.count(), limit), "line"), shorter.name(), shorter.count(),
      ended && blank
          ? fmt::format("; it has only blank lines after line {}, and they count", shorter.count())
          : ""));
}

/// The fields of every file, in order. They are read in step, so a wrong file is never held whole.
Scoring::Files read_in_step(const std::vector<text::RecordFile>& files) {
  std::vector<text::RecordReader> readers(files.begin(), files.end());
  std::vector<std::vector<std::string>> records(readers.size());
  Scoring::Files columns;
  for (;;) {
    const text::RecordReader* ended = nullptr;
    std::optional<size_t> going;
    for (size_t file = 0; file < readers.size(); ++file) {
      if (readers[file].next(records[file])) {
        going = going.value_or(file);
      } else if (ended == nullptr) {
        ended = &readers[file];
      }
    }
    if (!going) return columns;
    if (ended != nullptr) refuse_unequal(readers[*going], records[*going], *ended);
    size_t column = 0;
    for (std::vector<std::string>& record : records) {
      columns.resize(std::max(columns.size(), column + record.size()));
      for (std::string& field : record) columns[column++].push_back(std::move(field));
    }
  }
}

}  // namespace

void Scoring::declare(CLI::App& flags) {
  flags.add_option("REF", reference_paths_, "Reference translations, or gold links for aer")
      ->required()
      ->type_name("FILE");
  flags.validate_optional_arguments();  // Or -m would take the files after it for metrics.
  flags.add_option("-m,--metrics", metrics_, "The metrics to compute (default: bleu chrf)")
      ->delimiter(',')
      ->transform(CLI::IsMember(metrics::metric_names(), CLI::ignore_case));
  flags.add_option("--tokenize", tokenizer_, "How BLEU splits words (default: by the references)")
      ->transform(CLI::IsMember(metrics::tokenizer_names(), CLI::ignore_case));
  flags.add_flag("--lowercase", options_.lowercase, "Ignore case, in every metric");
  flags.add_flag("--nfc,!--no-nfc", nfc_,
                 "Normalise the text to Unicode's NFC (default: if any of it is not)");
  flags
      .add_option("--subwords", subwords_,
                  "Join pieces marked in this style (default: by the text)")
      ->transform(CLI::IsMember(text::subword_names(), CLI::ignore_case));
  flags.add_flag("--literal", options_.literal,
                 "Count blank references and tell kinds of space apart, as sacreBLEU and jiwer do");
  flags.add_option("--gold-from", gold_from_, "For aer: the first word's number in the gold links")
      ->check(CLI::Range(0, 1));
  flags.add_option("--input-from", input_from_, "For aer: the first word's number in the output")
      ->check(CLI::Range(0, 1));
  flags.add_flag("--reversed,!--no-reversed", reversed_,
                 "For aer: the output's links and the gold have their sides in opposite order");
  const auto formats = text::formats() | std::views::keys;
  flags.add_option("--input-format", input_format_, "The output's format (default: by its name)")
      ->transform(CLI::IsMember(std::vector(formats.begin(), formats.end()), CLI::ignore_case));
  flags.add_option("--input-column", input_column_, "The column of the output, if it is a table")
      ->type_name("COLUMN");
  reading_.declare(flags, ReadingFlags::Sides::targets);
}

void Scoring::check_flags() const {
  const bool by_spaces = options_.wants("wer") || options_.wants("ter");
  if (!tokenizer_.empty() && !options_.wants("bleu") && !(by_spaces && tokenizer_ == "none")) {
    throw InputError(fmt::format("--tokenize affects only BLEU, which --metrics omits{}",
                                 by_spaces ? "; WER and TER take only --tokenize none" : ""));
  }
  if (input_format_ == "lines" && !input_column_.empty()) {
    throw InputError("--input-format lines has no columns, so leave out --input-column");
  }
  if (!options_.wants("aer")) {
    if (gold_from_ || input_from_ || reversed_) {
      throw InputError("--gold-from, --input-from and --reversed need --metrics aer");
    }
    return;
  }
  if (!std::ranges::all_of(options_.metrics, metrics::scores_links) ||
      reference_paths_.size() > 1) {
    throw InputError("aer scores links against one file of gold links, and no other metric does");
  }
  if (options_.lowercase || options_.literal || nfc_ ||
      !(subwords_ + input_format_ + input_column_).empty() || reading_.any_given()) {
    throw InputError("aer scores links, so flags about text and columns have no effect on it");
  }
}

std::set<std::string> Scoring::given() const {
  std::set<std::string> keys;
  if (!metrics_.empty()) keys.insert("metrics");
  if (!tokenizer_.empty()) keys.insert("tokenize");
  if (!subwords_.empty()) keys.insert("subwords");
  if (nfc_) keys.insert("nfc");
  return keys;
}

Scoring::Files Scoring::load(const std::vector<std::string>& paths) {
  if (!metrics_.empty()) {
    options_.metrics = metrics::metric_names();
    std::erase_if(options_.metrics,
                  [&](const std::string& key) { return std::ranges::count(metrics_, key) == 0; });
  }
  check_flags();
  if (std::ranges::count(reference_paths_, "-") + std::ranges::count(paths, "-") > 1) {
    throw InputError("only one of the files can come from standard input");
  }
  if (!tokenizer_.empty()) options_.tokenizer = metrics::parse_tokenizer(tokenizer_);
  if (!subwords_.empty()) options_.subwords = text::parse_subwords(subwords_);
  options_.nfc = nfc_.value_or(false);
  Files outputs = options_.wants("aer") ? load_links(paths) : load_text(paths);
  for (const std::string& key : options_.metrics) {
    choices_.push_back({key, metrics::make_metric(key, options_)});
  }
  return outputs;
}

size_t Scoring::scored_sentences() const {
  const std::vector<std::string>& first = references_.front();
  if (options_.wants("aer")) return first.size();
  return metrics::make_metric("exact", options_)->statistics(first, references_).scored().size();
}

Scoring::Files Scoring::load_text(const std::vector<std::string>& paths) {
  std::vector<text::RecordFile> files;
  files.reserve(reference_paths_.size() + paths.size());
  for (const std::string& path : reference_paths_) files.push_back(reading_.targets(path));
  for (const std::string& path : paths) {
    files.push_back(ReadingFlags::output(path, input_column_));
    if (!input_format_.empty()) files.back().format = text::formats().at(input_format_);
  }
  const Location where{text::input_name(reference_paths_.front())};
  references_ = read_in_step(files);
  if (references_.empty()) throw InputError(where, "there are no lines to score");
  const auto first_output = references_.end() - std::ssize(paths);
  Files outputs(std::make_move_iterator(first_output), std::make_move_iterator(references_.end()));
  references_.erase(first_output, references_.end());

  suit(outputs);
  metrics::require_scorable(references_, options_, given(), where);
  for (size_t file = 0; file < paths.size(); ++file) check_output(paths[file], outputs[file]);
  for (const std::string& warning : metrics::reference_warnings(references_, options_)) {
    log::warn("{}", warning);
  }
  if (const size_t skipped = references_.front().size() - scored_sentences(); skipped > 0) {
    log::info("left out {} with no reference", counted(skipped, "sentence"));
  }
  return outputs;
}

void Scoring::suit(const Files& outputs) {
  const auto follow = [this](const Files& files, std::set<std::string> settled) {
    settled.merge(given());
    if (!options_.wants("bleu")) settled.insert("tokenize");
    for (const metrics::SuitedValue& suited : metrics::suit_references(files, options_, settled)) {
      suited.apply_to(options_);
      log::info("{}: {}, since {}", suited.key, suited.value, suited.reason);
    }
  };
  follow(references_, {});
  // Another toolkit's output may be in pieces, or in another normal form, where they are not.
  follow(outputs, {"tokenize", "metrics"});
  if (!subwords_.empty()) return;
  for (const Files* files : {&std::as_const(references_), &outputs}) {
    for (const std::vector<std::string>& lines : *files) {
      const text::Subwords style = text::find_subwords(lines);
      if (style == text::Subwords::none || style == options_.subwords) continue;
      throw InputError(fmt::format(
          "the files are cut into subwords in two styles, {} and {}; join the pieces of one, or "
          "choose with --subwords",
          text::subword_name(style), text::subword_name(options_.subwords)));
    }
  }
}

void Scoring::check_output(const std::string& path, const std::vector<std::string>& lines) const {
  const Location where{text::input_name(path)};
  // References that look so were asked to be read whole, and then the output should match them.
  if (const auto appearance = text::not_sentences(lines);
      appearance && (input_format_ + input_column_).empty() &&
      !text::not_sentences(references_.front())) {
    throw InputError(where, *appearance +
                                "; choose the translation with --input-format and --input-column, "
                                "or score whole lines with --input-format lines");
  }
  if (const auto mismatch = metrics::word_mismatch(lines, references_, options_)) {
    if (tokenizer_.empty()) {
      throw InputError(where, *mismatch +
                                  ", so their words do not match; give both in the same form, or "
                                  "set --tokenize to score them as they are");
    }
    log::warn("{}: {}", where.file, *mismatch);
  }
  if (const auto mismatch = metrics::case_mismatch(lines, references_, options_)) {
    log::warn("{}: {}", where.file, *mismatch);
  }
}

Scoring::Files Scoring::load_links(const std::vector<std::string>& paths) {
  const std::string gold_name = text::input_name(reference_paths_.front());
  references_ = {text::read_links({reference_paths_.front(), gold_from_}, 0, "--gold-from")};
  const std::vector<std::string>& gold = references_.front();
  if (gold.empty()) throw InputError({gold_name}, "there are no lines to score");
  Files outputs;
  for (const std::string& path : paths) {
    const Location where{text::input_name(path)};
    const std::vector<std::string>& lines = outputs.emplace_back(text::read_links(
        {path, input_from_, reversed_.value_or(false)}, gold.size(), "--input-from"));
    text::require_equal_counts(where.file, lines.size(), gold_name, gold.size());
    const metrics::LinkNotation other = metrics::find_other_notation(lines, gold);
    if (other.shifted && !gold_from_ && !input_from_) {
      throw InputError(where, fmt::format("these links and those of {} seem to count words from "
                                          "different numbers; set --gold-from or --input-from",
                                          gold_name));
    }
    if (other.reversed && !reversed_) {
      throw InputError(where, fmt::format("the links fit {} far better with their sides exchanged; "
                                          "add --reversed, or --no-reversed if they are meant so",
                                          gold_name));
    }
    if (other.shifted || other.reversed) {
      log::warn("{}: the links would fit far better under other flags than those given",
                where.file);
    }
  }
  return outputs;
}

}  // namespace attnlab::app
