#pragma once

#include <attnlab/findings/comparisons.h>
#include <attnlab/findings/results.h>

#include <array>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

// How long a set's sentences are, and their groups by length.
namespace attnlab::findings {

inline constexpr std::array sides{"source", "target"};

/// Fewer say little about a score.
inline constexpr size_t sentences_for_a_bucket = 30;

struct Lengths {
  std::string unit;  ///< "words", or "characters" for text that is written without spaces.
  std::vector<size_t> counts;
};

Lengths lengths_of(const std::vector<std::string>& sentences);

/// Widens `ranges` to cover a sentence of one of the `sides`.
void cover_length(LengthRanges& ranges, const std::string& side, std::string_view sentence);

/// The lengths that every run of a cohort was trained on.
struct TrainedOn {
  size_t shortest = 0;
  size_t longest = std::numeric_limits<size_t>::max();
  bool is_known = false;

  /// Below, within or above: -1, 0 or 1.
  int side_of(size_t length) const { return length < shortest ? -1 : length > longest ? 1 : 0; }
};

/// The sentences with lengths from `shortest` to `longest`.
struct Bucket {
  size_t shortest = 0;
  size_t longest = 0;
  std::vector<size_t> lines = {};
  std::vector<size_t> lengths = {};  ///< Of each of the lines.
};

/// Each seed's statistics on a bucket's sentences. The score is a cohort's, so it has evidence.
metrics::Runs statistics_in(const Bucket& bucket, const Score& score);

struct LengthGroups {
  std::string unit;
  TrainedOn trained;
  std::vector<Bucket> buckets;  ///< From the shortest; none is empty.
  size_t seen = 0;              ///< How many lines were left out, since training has them too.
};

/// At the study's `length_groups`, or else into groups of about equally many sentences. Lines that
/// training has too are left out: they are mostly short, and would pass for an effect of length.
/// There are no buckets for running text, or if all sentences have one length.
LengthGroups group_by_length(const Results& results, const Cohort& cohort, const std::string& side);

}  // namespace attnlab::findings
