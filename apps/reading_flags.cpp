#include "reading_flags.h"

#include <attnlab/base/log.h>
#include <attnlab/text/appearance.h>
#include <attnlab/text/lines.h>

#include <ranges>

namespace attnlab::app {

using text::Format;
using text::RecordFile;

void ReadingFlags::declare(CLI::App& flags, Sides sides) {
  const std::string group = "Reading tables, JSON and XML";
  const auto names = text::formats() | std::views::keys;
  flags.add_option("--format", format_, "The files' format (default: by their names)")
      ->transform(CLI::IsMember(std::vector(names.begin(), names.end()), CLI::ignore_case))
      ->group(group);
  flags.add_option("--encoding", encoding_, "Of files without a byte-order mark (default: UTF-8)")
      ->group(group);
  const auto add_columns = [&](const char* name, auto& columns, const char* help) {
    flags.add_option(name, columns, help)
        ->type_name("COLUMN")
        ->allow_extra_args(false)
        ->group(group);
  };
  if (sides == Sides::both) {
    add_columns("--source-column", source_columns_,
                "A number, name, JSON key or language (default: 1); repeat it to join several");
    add_columns("--tags-column", tags_column_,
                "Tags such as N;PL, to follow the source as <N><PL>");
  }
  add_columns("--target-column", target_columns_,
              sides == Sides::both ? "The translations' column (default: 2)"
                                   : "The references' column (default: 2); may be repeated");
  flags.add_flag("--header", header_, "The first row names the columns")->group(group);
  flags.add_option("--delimiter", delimiter_, "Between CSV's fields (default: by the first rows)")
      ->check([](const std::string& text) { return text.size() == 1 ? "" : "give one character"; })
      ->group(group);
}

bool ReadingFlags::any_given() const {
  return header_ || !(format_ + encoding_ + delimiter_).empty() || !target_columns_.empty();
}

RecordFile ReadingFlags::file(const std::string& path, bool columns_given) const {
  Format format = text::format_by_name(path).value_or(Format::tsv);
  // Whatever its name, a file of tabs is a table only once a column is chosen.
  if (format == Format::tsv && !columns_given) format = Format::lines;
  if (!format_.empty()) format = text::formats().at(format_);
  const bool table = format == Format::tsv || format == Format::csv;
  if ((header_ && !table) || (columns_given && format == Format::lines)) {
    throw InputError({text::input_name(path)},
                     "the file is not read as a table; choose its format and a column");
  }
  if (!delimiter_.empty() && format != Format::csv) throw InputError("--delimiter is only for CSV");
  return {path, format, {}, header_, encoding_, delimiter_};
}

text::Field ReadingFlags::source_field() const {
  return {source_columns_.empty() ? std::vector<std::string>{"1"} : source_columns_, tags_column_};
}

RecordFile ReadingFlags::sources(const std::string& path) const {
  RecordFile records =
      file(path, !source_columns_.empty() || !tags_column_.empty() || !target_columns_.empty());
  records.fields = {source_field()};
  for (const std::string& column : target_columns_) records.fields.push_back({{column}});
  return records;
}

RecordFile ReadingFlags::targets(const std::string& path) const {
  RecordFile records = file(path, !target_columns_.empty());
  for (const std::string& column : target_columns_) records.fields.push_back({{column}});
  if (records.fields.empty()) records.fields = {{{"2"}}};
  return records;
}

RecordFile ReadingFlags::output(const std::string& path, const std::string& column) {
  ReadingFlags flags;
  if (!column.empty()) flags.target_columns_ = {column};
  return flags.targets(path);
}

std::pair<NamedLines, NamedLines> ReadingFlags::read_pairs(const std::string& sources,
                                                           const std::string& targets) const {
  if (sources == "-" && targets == "-") {
    throw InputError("only one of the files can come from standard input");
  }
  if (target_columns_.size() > 1) throw InputError("give --target-column once");
  RecordFile first =
      file(sources, targets.empty() || !source_columns_.empty() || !tags_column_.empty());
  first.fields = {source_field()};
  const bool one_file = targets.empty() || (targets == sources && first.format != Format::lines);
  if (one_file) first.fields.push_back({{target_columns_.empty() ? "2" : target_columns_.front()}});
  std::vector<std::vector<std::string>> sides = text::read_records(first);
  if (!one_file) sides.push_back(text::read_records(this->targets(targets)).front());

  std::pair pairs{NamedLines{text::input_name(sources), std::move(sides[0])},
                  NamedLines{text::input_name(one_file ? sources : targets), std::move(sides[1])}};
  text::require_equal_counts(pairs.first.name, pairs.first.lines.size(), pairs.second.name,
                             pairs.second.lines.size());
  for (const NamedLines* side : {&pairs.first, &pairs.second}) {
    if (const auto doubt = text::not_sentences(side->lines))
      log::warn("{}: {}", side->name, *doubt);
  }
  return pairs;
}

}  // namespace attnlab::app
