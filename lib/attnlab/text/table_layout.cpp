#include <attnlab/text/headings.h>
#include <attnlab/text/table_layout.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <set>

namespace attnlab::text {
namespace {

using Places = std::vector<size_t>;

enum class Content : uint8_t {
  empty,
  row_numbers,  ///< Whole numbers that rise.
  numbers,      ///< Or a name that is numbered, such as "utt7".
  labels,       ///< Such as "2-7b", or a few values that keep coming.
  words,        ///< Or keys or addresses: ASCII without spaces.
  phrases,
  sentences,
};

bool is_text(Content content) { return content >= Content::words; }

bool has_digit(std::string_view cell) { return cell.find_first_of("0123456789") != cell.npos; }

bool is_number(std::string_view cell) {
  return has_digit(cell) && cell.find_first_not_of("0123456789.,", cell.starts_with('-') ? 1 : 0) ==
                                std::string_view::npos;
}

bool is_token(std::string_view cell) {
  return std::ranges::all_of(cell, [](unsigned char letter) { return std::isgraph(letter) != 0; });
}

Columns filled_cells(std::span<const Columns> rows, size_t place) {
  Columns cells;
  for (const Columns& row : rows) {
    if (place < row.size() && !is_blank(row[place])) cells.push_back(row[place]);
  }
  return cells;
}

bool ends_as_sentence(const std::string& cell) {
  constexpr std::array ends{".", "!", "?", "。", "！", "？", "।"};
  return cell != "No." && cell != "Nr." &&
         std::ranges::any_of(ends, [&](const char* mark) { return cell.ends_with(mark); });
}

bool may_be_name(const std::string& cell) {
  return cell.size() <= 40 && words_of(cell).size() <= 3 && !ends_as_sentence(cell);
}

bool is_sentence(const std::string& cell) {
  return !may_be_name(cell) || words_of(cell).size() > 2;
}

bool has_sentence(const Columns& row) { return std::ranges::any_of(row, is_sentence); }

Content content_of(const Columns& cells) {
  if (cells.empty()) return Content::empty;
  if (10 * std::ranges::count_if(cells, is_number) >= 9 * std::ssize(cells)) {
    Places numbers;
    for (const std::string& cell : cells) {
      if (const auto number = column_number(cell)) numbers.push_back(*number);
    }
    const bool rises = numbers.size() > 1 &&
                       std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
    return rises ? Content::row_numbers : Content::numbers;
  }
  if (!std::ranges::all_of(cells, is_token) || std::ranges::any_of(cells, ends_as_sentence)) {
    return 2 * std::ranges::count_if(cells, is_sentence) > std::ssize(cells) ? Content::sentences
                                                                             : Content::phrases;
  }
  if (std::ranges::all_of(cells, has_digit)) {
    const std::string name = cells.front().substr(0, cells.front().find_first_of("0123456789"));
    const auto has_name = [&](const std::string& cell) { return cell.starts_with(name); };
    return has_letter_or_digit(name) && std::ranges::all_of(cells, has_name) ? Content::numbers
                                                                             : Content::labels;
  }
  const size_t values = std::set(cells.begin(), cells.end()).size();
  return cells.size() >= 6 && 3 * values <= cells.size() ? Content::labels : Content::words;
}

bool has_single_words(const Columns& row) {
  return std::ranges::all_of(
      row, [](const std::string& cell) { return may_be_name(cell) && words_of(cell).size() < 2; });
}

/// As "it" is, which also stands for Italian.
bool is_english_word(const std::string& cell) {
  constexpr std::array words{"am", "an", "as", "be", "he",  "hi",  "is",  "it",  "my",
                             "no", "or", "so", "to", "cat", "fin", "her", "run", "sun"};
  return std::ranges::any_of(words, [&](const char* word) { return same_name(cell, word); });
}

/// Any two or three letters may happen to be some language's code.
bool is_familiar(const std::string& heading) {
  constexpr std::array names{"en", "de", "fr", "es",  "pt",  "nl",  "ru",  "zh",  "ja",  "ko",
                             "ar", "cs", "id", "eng", "deu", "fra", "spa", "src", "tgt", "ref"};
  return heading.size() > 3 ||
         std::ranges::any_of(names, [&](const char* name) { return same_name(heading, name); });
}

/// The columns of a sample, by what they hold and what they are called.
class Layout {
 public:
  Layout(const TableSample& sample, const Places& stated) : names_(sample.names) {
    size_t width = sample.names.size();
    for (const Columns& row : sample.rows) width = std::max(width, row.size());
    for (size_t place = 0; place < width; ++place) {
      const std::string name = place < sample.names.size() ? sample.names[place] : "";
      const std::string key = name.substr(name.rfind('.') + 1);
      const Columns cells = filled_cells(sample.rows, place);
      Column& column = columns_.emplace_back(
          Column{heading_of(key), content_of(cells), std::ranges::count(stated, place) > 0});
      if (column.heading != Heading::id) continue;
      if (std::ranges::all_of(cells, is_token)) {
        column.content = Content::row_numbers;
      } else if (key == "id") {
        column.heading = Heading::language;  // Indonesian.
      }
    }
  }

  /// `side` is 0 for the source. `alone` says that the other side is stated, or is not read.
  std::optional<size_t> find(size_t side, bool alone) const {
    const Places pair = names_.empty() ? pair_by_places() : pair_by_names();
    if (pair.size() == 2 && hides_direction(pair[0], pair[1])) return std::nullopt;
    if (pair.size() == 2 && !columns_[pair[side]].stated) return pair[side];
    if (!alone) return std::nullopt;
    Places left = where([](const Column& one) {
      return !one.stated && one.content != Content::empty && one.content != Content::row_numbers;
    });
    if (left.size() > 1 && std::ranges::any_of(columns_, &Column::stated)) left = texts();
    const Heading opposite = side == 0 ? Heading::target : Heading::source;
    if (left.size() != 1 || columns_[left.front()].heading == opposite) return std::nullopt;
    return left.front();
  }

 private:
  struct Column {
    Heading heading;
    Content content;
    bool stated;
  };

  Places where(const std::function<bool(const Column&)>& holds) const {
    Places places;
    for (size_t place = 0; place < columns_.size(); ++place) {
      if (holds(columns_[place])) places.push_back(place);
    }
    return places;
  }

  Places texts() const {
    return where([](const Column& one) { return is_text(one.content) && !one.stated; });
  }

  /// Whether it may only describe a pair that two other columns hold.
  bool may_be_note(size_t place) const {
    const Content content = columns_[place].content;
    if (content != Content::words) {
      return !is_text(content) && content != Content::empty && texts().size() > 1;
    }
    const auto has_sentences = [](const Column& one) {
      return one.content == Content::sentences && !one.stated;
    };
    return where(has_sentences).size() > 1;
  }

  /// Hugging Face sorts a record's languages, as in translation.de and translation.en.
  bool hides_direction(size_t first, size_t second) const {
    const auto is_open_language = [&](size_t place) {
      return columns_[place].heading == Heading::language && !columns_[place].stated &&
             names_[place].starts_with("translation.");
    };
    return is_open_language(first) && is_open_language(second) && names_[first] < names_[second];
  }

  bool is_called_as_pair(size_t source, size_t target) const {
    const Heading first = columns_[source].heading;
    const Heading second = columns_[target].heading;
    return (first == Heading::source || first == Heading::given) &&
           (second == Heading::target || second == Heading::derived);
  }

  Places called(Heading heading) const {
    return where([&](const Column& one) {
      return one.heading == heading &&
             (heading != Heading::language || one.content != Content::row_numbers);
    });
  }

  Places pair_by_names() const {
    const Places sources = called(Heading::source);
    const Places targets = called(Heading::target);
    Places pair = called(Heading::language);
    if (sources.size() == 1 && targets.size() == 1) {
      // A "source" may be where the sentence was found, and an "input" may go with an instruction.
      const bool is_glossary = columns_[sources.front()].content == Content::words &&
                               columns_[targets.front()].content == Content::words;
      const bool doubtful = pair.size() > 1 || (may_be_note(sources.front()) && !is_glossary) ||
                            std::ranges::any_of(called(Heading::given), [&](size_t place) {
                              return is_text(columns_[place].content);
                            });
      return doubtful ? Places{} : Places{sources.front(), targets.front()};
    }
    if (pair.size() != 2) {
      pair = texts();
      // In "question,context,answer", the two texts are no pair.
      const auto is_passed_over = [](const Column& one) {
        return (one.heading == Heading::target || one.heading == Heading::derived) &&
               !is_text(one.content);
      };
      if (pair.size() == 2 && !where(is_passed_over).empty()) return {};
    }
    if (pair.empty()) {
      pair = where([](const Column& one) { return one.content != Content::row_numbers; });
    }
    // Answers may be numbers, and a lemma may come again and again.
    if (const Places given = called(Heading::given), derived = called(Heading::derived);
        pair.size() == 1 && given.size() == 1 && derived.size() == 1 &&
        (pair == given || pair == derived)) {
      return {given.front(), derived.front()};
    }
    if (pair.size() == 2 &&
        (columns_[pair[0]].heading == Heading::target ||
         columns_[pair[1]].heading == Heading::source || is_called_as_pair(pair[1], pair[0]))) {
      std::swap(pair[0], pair[1]);
    }
    return pair;
  }

  Places pair_by_places() const {
    size_t first = 0;  // A sheet may start with empty columns.
    while (first + 2 < columns_.size() && columns_[first].content == Content::empty) ++first;
    if (columns_.size() < 2) return {};
    const Content source = columns_[first].content;
    const Content target = columns_[first + 1].content;
    if (source == Content::row_numbers) return texts();
    const bool doubtful = target == Content::row_numbers ||
                          (source == Content::numbers && !texts().empty()) || may_be_note(first) ||
                          may_be_note(first + 1);
    return doubtful ? Places{} : Places{first, first + 1};
  }

  Columns names_;
  std::vector<Column> columns_;
};

[[noreturn]] void refuse_layout(const TableSample& sample, const std::string& column) {
  const bool named = !sample.names.empty();
  Columns shown = named || sample.rows.empty() ? sample.names : sample.rows.front();
  shown.resize(std::min<size_t>(shown.size(), 20));
  throw InputError(
      sample.where,
      fmt::format(R"(cannot tell which column is {}, since {} "{:.40}"; choose with source_column )"
                  "and target_column, or --source-column and --target-column",
                  column,
                  named ? "its columns are" : "a column of numbers, labels or keys comes early in",
                  fmt::join(shown, "\", \"")));
}

}  // namespace

IsHeader is_header(const Columns& row, std::span<const Columns> below) {
  const bool above_sentences = 2 * std::ranges::count_if(below, has_sentence) > std::ssize(below);
  const bool describes =
      above_sentences && std::ranges::all_of(row, [](const std::string& cell) {
        return mentions_heading(cell) && words_of(cell).size() <= 5 && !ends_as_sentence(cell);
      });
  if (!std::ranges::all_of(row, may_be_name)) return describes ? IsHeader::perhaps : IsHeader::no;
  std::set<std::string> headings;
  bool counts = row.size() > 1 || above_sentences;  // pandas calls columns without names 0, 1, ...
  bool above_numbers = false;
  size_t of_sentences = 0;
  for (size_t place = 0; place < row.size(); ++place) {
    const std::string& cell = row[place];
    const Columns cells = filled_cells(below, place);
    const Content content = content_of(cells);
    // pandas and R leave the row numbers without a name.
    if (!cells.empty() && std::ranges::all_of(cells, is_number) && !is_number(cell) &&
        (is_blank(cell) ? place == 0 : cells.size() >= 3)) {
      if (is_blank(cell) || content == Content::row_numbers) return IsHeader::yes;
      above_numbers = true;
    }
    counts = counts && column_number(cell) == place && is_text(content);
    of_sentences += content == Content::sentences ? 1 : 0;
    // "word" beside "words" is a row of inflections.
    if (heading_of(cell) != Heading::unknown && std::ranges::count(cells, cell) == 0 &&
        !(cell.ends_with('s') && headings.contains(cell.substr(0, cell.size() - 1)))) {
      headings.insert(cell);
    }
  }
  if (counts) return IsHeader::yes;
  const bool everyday = std::ranges::any_of(headings, is_english_word);
  const bool familiar = std::ranges::any_of(headings, is_familiar);
  if (headings.size() > 1 && (above_sentences || (familiar && !everyday))) return IsHeader::yes;
  if (above_numbers) return familiar ? IsHeader::yes : IsHeader::perhaps;
  if (!above_sentences) return headings.size() > 1 && familiar ? IsHeader::perhaps : IsHeader::no;
  if (familiar) return row.size() == 1 ? IsHeader::yes : IsHeader::perhaps;
  // Above a list of words and their phones, single words are nothing special.
  const bool stands_out = below.size() >= 5 && of_sentences >= std::min<size_t>(row.size(), 2) &&
                          has_single_words(row) && std::ranges::none_of(below, has_single_words) &&
                          std::ranges::none_of(row, is_number);
  return stands_out || describes ? IsHeader::perhaps : IsHeader::no;
}

Places place_columns(const Columns& wanted, const TableSample& sample,
                     const std::function<size_t(const std::string&)>& place_of) {
  Places places(wanted.size());
  Places stated;
  for (size_t index = 0; index < wanted.size(); ++index) {
    if (!is_auto(wanted[index])) stated.push_back(places[index] = place_of(wanted[index]));
  }
  if (stated.size() == wanted.size()) return places;
  const Layout layout(sample, stated);
  for (size_t index = 0; index < wanted.size(); ++index) {
    if (!is_auto(wanted[index])) continue;
    const auto place =
        layout.find(wanted[index] == auto_source ? 0 : 1, stated.size() + 1 == wanted.size());
    if (!place) refuse_layout(sample, wanted[index]);
    places[index] = *place;
    if (*place >= sample.names.size()) continue;
    log::once(log::Level::info, fmt::format("{}: {} is \"{}\"", sample.where.file, wanted[index],
                                            sample.names[*place]));
  }
  return places;
}

}  // namespace attnlab::text
