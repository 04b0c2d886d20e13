#include <attnlab/base/random.h>
#include <attnlab/corpus/selection.h>
#include <attnlab/text/unicode.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace attnlab::corpus {
namespace {

uint64_t source_hash(std::string_view source) { return derive_seed(0, text::normalize(source)); }
uint64_t subset_rank(uint64_t number) { return derive_seed(0, number); }

int64_t count_of(double amount, int64_t total) {
  return std::max<int64_t>(1,
                           std::llround(amount < 1 ? amount * static_cast<double>(total) : amount));
}

}  // namespace

Selection::Selection(const DataSettings& data, const std::function<void(const TakePair&)>& read) {
  std::vector<uint64_t> hashes;
  int64_t total = 0;
  read([&](std::string_view source, std::string_view /*target*/) {
    ++total;
    if (data.hold_out && !text::is_blank(source)) hashes.push_back(source_hash(source));
  });
  if (data.hold_out) {
    const int64_t wanted = count_of(*data.hold_out, total);
    int64_t left = wanted;
    std::ranges::sort(hashes);
    // A source that repeats often would swamp dev, and may be what training most needs.
    for (const auto& [least, most] : {std::pair<int64_t, int64_t>(1, 10), {11, total}}) {
      for (auto start = hashes.begin(); start != hashes.end() && left > 0;) {
        const int64_t pairs = std::upper_bound(start, hashes.end(), *start) - start;
        if (least <= pairs && pairs <= std::min(most, left)) {
          held_out_.push_back(*start);
          left -= pairs;
        }
        start += pairs;
      }
    }
    std::ranges::sort(held_out_);
    if (wanted >= std::ssize(hashes) || held_out_.empty()) {
      throw InputError(data.location,
                       fmt::format("dev cannot hold out {} of the {} training pairs{}", wanted,
                                   total, held_out_.empty() ? ": each source has more pairs" : ""));
    }
    total -= wanted - left;
  }
  if (data.subset) {
    const int64_t wanted = count_of(*data.subset, total);
    if (wanted > total) {
      throw InputError(data.location, fmt::format("data.subset is {}, but there are only {} "
                                                  "training pairs",
                                                  wanted, total));
    }
    hashes.resize(total);
    for (size_t number = 0; number < hashes.size(); ++number) hashes[number] = subset_rank(number);
    std::ranges::nth_element(hashes, hashes.begin() + wanted - 1);
    subset_limit_ = hashes[wanted - 1];
  }
}

bool Selection::is_held_out(std::string_view source) const {
  return !held_out_.empty() && std::ranges::binary_search(held_out_, source_hash(source));
}

bool Selection::is_in_subset(uint64_t number) const { return subset_rank(number) <= subset_limit_; }

}  // namespace attnlab::corpus
