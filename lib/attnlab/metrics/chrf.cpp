#include <attnlab/metrics/chrf.h>

#include <attnlab/metrics/ngrams.h>
#include <attnlab/metrics/unicode.h>

#include <fmt/format.h>

#include <algorithm>

namespace attnlab::metrics {
namespace {

constexpr size_t character_orders = 6;
constexpr size_t columns_per_order = 3;
constexpr double beta_squared = 4;

/// The n-grams of each order: characters first, then words.
class Profile {
 public:
  Profile(std::u32string_view words, size_t word_orders) : letters_(join_words(words, U"")) {
    for (size_t order = 1; order <= character_orders; ++order) {
      ngrams_.push_back(character_ngrams(letters_, order));
    }
    for (size_t order = 1; order <= word_orders; ++order) {
      ngrams_.push_back(word_ngrams(words, order));
    }
  }
  // The n-grams point into letters_.
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  std::vector<double> row_against(const Profile& reference) const {
    std::vector<double> row;
    for (size_t index = 0; index < ngrams_.size(); ++index) {
      const Ngrams& found = ngrams_[index];
      const Ngrams& wanted = reference.ngrams_[index];
      // A reference too short for this order does not count against precision.
      row.push_back(wanted.empty() ? 0 : static_cast<double>(found.size()));
      row.push_back(static_cast<double>(wanted.size()));
      row.push_back(static_cast<double>(count_shared(found, wanted)));
    }
    return row;
  }

 private:
  std::u32string letters_;
  std::vector<Ngrams> ngrams_;
};

}  // namespace

double Chrf::score(std::span<const double> totals) const {
  double precision = 0;
  double recall = 0;
  double orders = 0;
  for (size_t start = 0; start < totals.size(); start += columns_per_order) {
    const double found = totals[start];
    const double wanted = totals[start + 1];
    const double matches = totals[start + 2];
    if (found == 0 || wanted == 0) continue;
    precision += matches / found;
    recall += matches / wanted;
    ++orders;
  }
  if (precision == 0) return 0;
  precision /= orders;
  recall /= orders;
  // Rounded as in sacreBLEU, so that references that tie there tie here.
  return 100 * ((1 + beta_squared) * precision * recall / (beta_squared * precision + recall));
}

std::string Chrf::settings(References /*references*/) const {
  return fmt::format("eff:yes|nc:{}|nw:{}|space:no", character_orders, word_orders_);
}

size_t Chrf::width() const { return (character_orders + word_orders_) * columns_per_order; }

/// A word loses at most one punctuation mark: its last character if that is one, else its first.
std::u32string Chrf::segment(std::u32string_view line) const {
  std::u32string text;
  for (const std::u32string_view word : split_words(line)) {
    size_t cut = 0;
    if (is_ascii_punctuation(word.back())) {
      cut = word.size() - 1;
    } else if (is_ascii_punctuation(word.front())) {
      cut = 1;
    }
    text.append(word.substr(0, cut)).append(U" ").append(word.substr(cut)).append(U" ");
  }
  return join_words(text, U" ");
}

/// Each sentence is counted against its best reference.
void Chrf::count(std::u32string_view hypothesis, std::span<const std::u32string> references,
                 std::span<double> row) const {
  const Profile found(hypothesis, word_orders_);
  double best = -1;
  for (const std::u32string& reference : references) {
    const std::vector<double> candidate = found.row_against(Profile(reference, word_orders_));
    if (const double value = score(candidate); value > best) {
      best = value;
      std::ranges::copy(candidate, row.begin());
    }
  }
}

}  // namespace attnlab::metrics
