#include <attnlab/metrics/bleu.h>

#include <attnlab/metrics/ngrams.h>
#include <attnlab/metrics/unicode.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace attnlab::metrics {
namespace {

/// A tie goes to the shorter reference.
double closest_length(double length, std::span<const std::u32string> references) {
  const auto rank = [length](double other) { return std::pair(std::abs(other - length), other); };
  double closest = std::numeric_limits<double>::infinity();
  for (const std::u32string& reference : references) {
    const auto words = static_cast<double>(split_words(reference).size());
    if (rank(words) < rank(closest)) closest = words;
  }
  return closest;
}

}  // namespace

Bleu::Parts Bleu::parts(std::span<const double> totals) {
  Parts result;
  const double length = totals[Column::hypothesis_length];
  const double wanted = totals[Column::reference_length];
  if (length < wanted) result.brevity_penalty = length > 0 ? std::exp(1 - wanted / length) : 0;
  if (totals[Column::matches] == 0) return result;

  // Chen and Cherry (2014), method 3: the k-th order without a match is credited with 1 / 2^k.
  double credit = 1;
  for (size_t index = 0; index < orders && totals[Column::ngrams + index] > 0; ++index) {
    double matches = totals[Column::matches + index];
    if (matches == 0) matches = credit /= 2;
    result.precisions[index] = 100 * matches / totals[Column::ngrams + index];
  }
  return result;
}

double Bleu::score(std::span<const double> totals) const {
  const Parts factors = parts(totals);
  double product = 1;
  for (const double precision : factors.precisions) product *= precision;
  static_assert(orders == 4, "the geometric mean is taken as two square roots");
  return factors.brevity_penalty * std::sqrt(std::sqrt(product));
}

std::string Bleu::settings(References /*references*/) const {
  return "eff:no|tok:" + tokenizer_name(tokenizer_) + "|smooth:exp";
}

std::u32string Bleu::segment(std::u32string_view line) const { return tokenize(line, tokenizer_); }

void Bleu::count(std::u32string_view hypothesis, std::span<const std::u32string> references,
                 std::span<double> row) const {
  for (size_t index = 0; index < orders; ++index) {
    const Ngrams found = word_ngrams(hypothesis, index + 1);
    Ngrams allowed;
    for (const std::u32string& reference : references) {
      allowed = merged(allowed, word_ngrams(reference, index + 1));
    }
    row[Column::matches + index] = static_cast<double>(count_shared(found, allowed));
    row[Column::ngrams + index] = static_cast<double>(found.size());
  }
  row[Column::hypothesis_length] = row[Column::ngrams];
  row[Column::reference_length] = closest_length(row[Column::ngrams], references);
}

}  // namespace attnlab::metrics
