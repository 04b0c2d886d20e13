#pragma once

#include <attnlab/findings/results.h>

#include <array>
#include <string>
#include <vector>

// The reasons to doubt a system's results.
namespace attnlab::findings {

struct FlagKind {
  const char* key;     ///< In files.
  const char* letter;  ///< In tables.
  const char* meaning;
};

inline constexpr FlagKind failed_flag{"failed", "F",
                                      "seeds failed, so the mean is of the survivors"};
inline constexpr FlagKind improving_flag{"improving", "I", "still improving when training stopped"};
inline constexpr FlagKind size_flag{"size", "S", "size far from the baseline's"};
inline constexpr FlagKind budget_flag{"budget", "B", "training budget far from the baseline's"};
inline constexpr FlagKind edge_flag{"edge", "E", "the best trial lay at the edge of those tried"};
inline constexpr FlagKind trials_flag{"trials", "T", "tuning budget unlike the baseline's"};
inline constexpr FlagKind hardware_flag{"hardware", "H", "mixed processors or precisions"};
inline constexpr FlagKind capped_flag{"capped", "C", "searches reached the length cap"};
inline constexpr FlagKind dropped_flag{"dropped", "D",
                                       "training pairs were dropped for their length"};
inline constexpr std::array flag_kinds{&failed_flag,   &improving_flag, &size_flag,
                                       &budget_flag,   &edge_flag,      &trials_flag,
                                       &hardware_flag, &capped_flag,    &dropped_flag};

struct Flag {
  const FlagKind* kind;
  std::string detail;  ///< Such as "seeds 1, 2".
};

std::vector<Flag> flags_of(const Results& results, const System& system);

/// Such as "F I".
std::string flag_letters(const Results& results, const System& system);

/// A note for each kind of flag that some system has, which names those systems.
std::vector<std::string> flag_notes(const Results& results);

}  // namespace attnlab::findings
