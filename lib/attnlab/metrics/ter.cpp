#include <attnlab/base/error.h>
#include <attnlab/metrics/ter.h>
#include <attnlab/metrics/unicode.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>

// Finding the fewest edits with shifts is NP-hard, so TER is defined by tercom's greedy search. The
// limits and the order among ties are sacreBLEU's: a score depends on each of them.
namespace attnlab::metrics {
namespace {

using Words = std::u32string_view;  ///< A code for each word.

constexpr int64_t longest_phrase = 10;
constexpr int64_t farthest_match = 50;
constexpr int64_t most_trials = 1000;
constexpr int64_t band_radius = 25;
constexpr size_t longest_line = 50'000;

/// Edit distances between the starts of two lines, in a band around the diagonal.
class Band {
 public:
  Band(Words output, Words reference) : output_(output), reference_(reference) {
    const int64_t columns = std::ssize(reference) + 1;
    const double slope = static_cast<double>(reference.size()) /
                         static_cast<double>(std::max<size_t>(output.size(), 1));
    const int64_t radius =
        band_radius + (slope / 2 > band_radius ? std::llround(std::ceil(slope / 2)) : 0);
    for (int64_t i = 0; i <= std::ssize(output); ++i) {
      const auto middle = static_cast<int64_t>(static_cast<double>(i) * slope);
      const bool whole = i == 0 || i == std::ssize(output);
      const int64_t first = std::max<int64_t>(0, middle - radius);
      const int64_t end = whole ? columns : std::min(columns, middle + radius);
      rows_.push_back({first, end, std::ssize(cells_)});
      for (int64_t j = first; j < end; ++j) {
        cells_.push_back(i == 0 ? j : std::min({paired(i, j), at(i - 1, j) + 1, at(i, j - 1) + 1}));
      }
    }
  }

  int64_t distance() const { return cells_.back(); }

  struct Path {
    std::vector<int64_t> slot;  ///< How many output words lie up to each reference word.
    std::vector<bool> output_right;
    std::vector<bool> reference_right;
  };

  Path cheapest_path() const {
    Path path{std::vector<int64_t>(reference_.size()), std::vector<bool>(output_.size()),
              std::vector<bool>(reference_.size())};
    for (int64_t i = std::ssize(output_), j = std::ssize(reference_); j > 0;) {
      if (i > 0 && paired(i, j) == at(i, j)) {
        path.slot[--j] = i--;
        path.output_right[i] = path.reference_right[j] = output_[i] == reference_[j];
      } else if (i > 0 && at(i - 1, j) + 1 == at(i, j)) {
        --i;
      } else {
        path.slot[--j] = i;
      }
    }
    return path;
  }

 private:
  static constexpr int64_t outside = std::numeric_limits<int32_t>::max();

  int64_t at(int64_t i, int64_t j) const {
    const Row& row = rows_[i];
    return j < row.first || j >= row.end ? outside : cells_[row.start + j - row.first];
  }

  int64_t paired(int64_t i, int64_t j) const {
    return j == 0 ? outside : at(i - 1, j - 1) + (output_[i - 1] == reference_[j - 1] ? 0 : 1);
  }

  struct Row {
    int64_t first;
    int64_t end;
    int64_t start;  ///< In `cells_`.
  };
  Words output_;
  Words reference_;
  std::vector<Row> rows_;
  std::vector<int64_t> cells_;
};

struct Shift {
  int64_t gain = 0;
  int64_t length = 0;
  int64_t from = 0;
  int64_t to = 0;  ///< The word that the phrase goes before.

  auto rank() const { return std::tuple(gain, length, -from, -to); }

  std::u32string applied(Words words) const {
    std::u32string rest(words);
    rest.erase(from, length);
    const int64_t place = to > from + length ? to - length : to;
    return rest.insert(std::min(place, std::ssize(rest)), words.substr(from, length));
  }
};

bool all_right(const std::vector<bool>& right, int64_t start, int64_t length) {
  return std::find(right.begin() + start, right.begin() + start + length, false) ==
         right.begin() + start + length;
}

/// Tries each phrase of the output beside each place where the reference has it.
Shift best_shift(Words output, Words reference, int64_t& trials) {
  const Band band(output, reference);
  const Band::Path path = band.cheapest_path();
  Shift best;
  const auto try_phrase = [&](int64_t from, int64_t match, int64_t length) {
    const bool within_itself = from < path.slot[match] && path.slot[match] <= from + length;
    if (within_itself || all_right(path.output_right, from, length) ||
        all_right(path.reference_right, match, length)) {
      return;
    }
    Shift shift{.length = length, .from = from, .to = -1};
    for (int64_t word = match - 1; word < match + length; ++word) {
      const int64_t slot = word < 0 ? 0 : path.slot[word];
      if (slot == shift.to) continue;
      shift.to = slot;
      shift.gain = band.distance() - Band(shift.applied(output), reference).distance();
      if (shift.rank() > best.rank()) best = shift;
      ++trials;
    }
  };
  for (int64_t from = 0; from < std::ssize(output) && trials < most_trials; ++from) {
    const int64_t end = std::min(std::ssize(reference), from + farthest_match + 1);
    for (int64_t match = std::max<int64_t>(0, from - farthest_match); match < end; ++match) {
      const Words phrase = output.substr(from, longest_phrase);
      const int64_t shared =
          std::ranges::mismatch(phrase, reference.substr(match)).in1 - phrase.begin();
      for (int64_t length = 1; length <= shared; ++length) try_phrase(from, match, length);
    }
  }
  return best;
}

int64_t edits_with_shifts(std::u32string output, Words reference) {
  if (const size_t words = std::max(output.size(), reference.size()); words > longest_line) {
    throw InputError(
        fmt::format("a line has {} words, and TER's limit is {}", words, longest_line));
  }
  for (int64_t shifts = 0, trials = 0;; ++shifts) {
    const Shift shift = best_shift(output, reference, trials);
    if (shift.gain <= 0 || trials >= most_trials) {
      return shifts + Band(output, reference).distance();
    }
    output = shift.applied(output);
  }
}

}  // namespace

double Ter::score(std::span<const double> totals) const {
  if (totals[1] > 0) return 100 * totals[0] / totals[1];
  return totals[0] > 0 ? 100 : 0;
}

std::u32string Ter::segment(std::u32string_view line) const { return join_words(line, U" "); }

void Ter::count(std::u32string_view hypothesis, std::span<const std::u32string> references,
                std::span<double> row) const {
  WordCodes codes;
  const std::u32string output = codes.of(hypothesis);
  row[0] = std::numeric_limits<double>::infinity();
  for (const std::u32string& reference : references) {
    const std::u32string wanted = codes.of(reference);
    row[0] = std::min(row[0], static_cast<double>(edits_with_shifts(output, wanted)));
    row[1] += static_cast<double>(wanted.size());
  }
  row[1] /= static_cast<double>(references.size());
}

}  // namespace attnlab::metrics
