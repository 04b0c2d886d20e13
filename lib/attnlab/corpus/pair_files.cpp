#include <attnlab/base/counted.h>
#include <attnlab/base/log.h>
#include <attnlab/corpus/pair_files.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/paths.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::corpus {
namespace {

using text::RecordFile;
using text::RecordReader;
using Row = std::vector<std::string>;

/// The sides, once for each file that their wildcards match.
std::vector<std::vector<RecordFile>> expand_sides(const PairFiles& files) {
  std::vector<std::vector<RecordFile>> groups;
  for (const RecordFile& side : files.sides) {
    const std::vector<std::filesystem::path> paths = text::expand(side.path);
    if (groups.empty()) groups.resize(paths.size());
    if (paths.size() != groups.size()) {
      throw InputError(
          fmt::format("{} matches {} but {} matches {}", files.sides.front().path.string(),
                      counted(groups.size(), "file"), side.path.string(), paths.size()));
    }
    for (size_t index = 0; index < paths.size(); ++index) {
      groups[index].emplace_back(side).path = paths[index];
    }
  }
  return groups;
}

/// Reads the rest of each file, after one has ended. `rows` hold what the others last gave.
void require_same_end(std::span<RecordReader> readers, std::span<Row> rows, int64_t pairs) {
  bool only_blanks = true;
  for (size_t index = 0; index < readers.size(); ++index) {
    for (bool more = readers[index].count() > pairs; more;
         more = readers[index].next(rows[index])) {
      only_blanks = only_blanks && text::is_blank(rows[index].front());
    }
  }
  for (const RecordReader& reader : readers) {
    if (!only_blanks) {
      text::require_equal_counts(readers.front().name(), readers.front().count(), reader.name(),
                                 reader.count());
    } else if (reader.count() > pairs) {
      log::once(log::Level::warning,
                fmt::format("{}: ignored {} at its end, past the other side's {}", reader.name(),
                            counted(reader.count() - pairs, "blank line"), pairs));
    }
  }
}

/// Gives each row with its line.
template <typename Take>
void read_side_by_side(const std::vector<RecordFile>& sides, const Take& take) {
  std::vector<RecordReader> readers(sides.begin(), sides.end());
  std::vector<Row> rows(sides.size());
  Row row;
  for (int64_t pairs = 0;; ++pairs) {
    bool whole = true;
    for (size_t index = 0; index < readers.size(); ++index) {
      whole = readers[index].next(rows[index]) && whole;
    }
    if (!whole) return require_same_end(readers, rows, pairs);
    row.clear();
    for (Row& fields : rows) std::ranges::move(fields, std::back_inserter(row));
    take(row, readers.front().line());
  }
}

bool has_wanted_length(const PairFiles& files, const std::string& target) {
  if (files.target_words.empty()) return true;
  const int64_t words = std::ssize(text::words_of(target));
  return files.target_words.front() <= words && words <= files.target_words.back();
}

}  // namespace

size_t PairFiles::references() const {
  size_t fields = 0;
  for (const RecordFile& side : sides) fields += side.fields.size();
  return fields - 1;
}

std::string part_name(const PartFiles& part) {
  return text::input_name(part.front().sides.front().path) +
         (part.size() > 1 ? fmt::format(" and {} more", part.size() - 1) : "");
}

TextPlace stream_part(const PartFiles& part, const TakeRow& take) {
  TextPlace place{part_name(part)};
  int64_t pairs = 0;
  int64_t groups = 0;
  for (const PairFiles& files : part) {
    for (const std::vector<RecordFile>& sides : expand_sides(files)) {
      ++groups;
      read_side_by_side(sides, [&](const Row& row, int64_t line) {
        if (!has_wanted_length(files, row[1])) return;
        if (pairs == 0) place.first_line = line;
        if (groups > 1 || line != place.first_line + pairs) place.first_line = 0;
        ++pairs;
        take(row);
      });
    }
  }
  return place;
}

std::vector<std::filesystem::path> paths_of(const PartFiles& part) {
  std::vector<std::filesystem::path> paths;
  for (const PairFiles& files : part) {
    for (const RecordFile& side : files.sides) {
      std::ranges::move(text::files_on_disk(side.path), std::back_inserter(paths));
    }
  }
  return paths;
}

std::string describe_reading(const PartFiles& part) {
  std::string text;
  for (const PairFiles& files : part) {
    text += fmt::format("{}\n", files.target_words);
    for (const RecordFile& side : files.sides) {
      text += fmt::format("{:?} {} {} {:?} {:?}", side.path.string(), static_cast<int>(side.format),
                          side.header, side.encoding, side.delimiter);
      for (const text::Field& field : side.fields) {
        text += fmt::format(" {} {:?}", field.columns, field.tags);
      }
    }
  }
  return text;
}

}  // namespace attnlab::corpus
