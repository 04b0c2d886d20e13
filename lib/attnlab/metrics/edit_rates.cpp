#include <attnlab/base/edit_distance.h>
#include <attnlab/base/error.h>
#include <attnlab/base/utf8.h>
#include <attnlab/metrics/edit_rates.h>
#include <attnlab/metrics/unicode.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace attnlab::metrics {
namespace {

size_t count_edits(std::u32string_view first, std::u32string_view second) {
  constexpr size_t most_cells = 2'500'000'000;
  if (first == second) return 0;
  if (first.size() * second.size() > most_cells) {
    throw InputError(fmt::format(
        "lines of {} and {} units are too long for an edit rate; the limit is 50,000 by 50,000",
        first.size(), second.size()));
  }
  return edit_distance<Swaps::no>(first, second);
}

}  // namespace

double Exact::score(std::span<const double> totals) const {
  return totals[1] > 0 ? 100 * totals[0] / totals[1] : 0;
}

std::u32string Exact::segment(std::u32string_view line) const { return join_words(line, U" "); }

void Exact::count(std::u32string_view hypothesis, std::span<const std::u32string> references,
                  std::span<double> row) const {
  row[0] = std::ranges::find(references, hypothesis) != references.end() ? 1 : 0;
  row[1] = 1;
}

double EditRate::score(std::span<const double> totals) const {
  return 100 * totals[0] / std::max(totals[1], 1.0);
}

/// The treatment of spaces shows where it can matter, so that other signatures stay comparable.
std::string EditRate::settings(References references) const {
  const auto is_uneven = [this](const std::string& line) {
    const std::u32string letters = decode_utf8(options().prepared(line));
    return join_words(letters, U" ") != letters;
  };
  const bool evened = !options().literal && std::ranges::any_of(references, [&](const auto& file) {
    return std::ranges::any_of(file, is_uneven);
  });
  return fmt::format("unit:{}{}", unit_ == Unit::word ? "word" : "char",
                     evened ? "|space:any" : "");
}

std::u32string EditRate::segment(std::u32string_view line) const {
  if (!options().literal) return join_words(line, U" ");
  // In jiwer, white space that is not a space divides words only in a run of two or more.
  std::u32string text;
  const char32_t* gap = nullptr;
  for (const std::u32string_view word : split_words(line)) {
    if (gap != nullptr) {
      const std::u32string_view between(gap, word.begin());
      text += unit_ == Unit::word && between.size() > 1 ? U" " : between;
    }
    text += word;
    gap = word.end();
  }
  return text;
}

void EditRate::count(std::u32string_view hypothesis, std::span<const std::u32string> references,
                     std::span<double> row) const {
  WordCodes codes;
  const auto units = [&](std::u32string_view line) {
    return unit_ == Unit::word ? codes.of(line) : std::u32string(line);
  };
  const std::u32string found = units(hypothesis);
  row[0] = std::numeric_limits<double>::infinity();
  for (const std::u32string& reference : references) {
    const std::u32string wanted = units(reference);
    const auto edits = static_cast<double>(count_edits(found, wanted));
    if (edits >= row[0]) continue;
    row[0] = edits;
    row[1] = static_cast<double>(wanted.size());
  }
}

}  // namespace attnlab::metrics
