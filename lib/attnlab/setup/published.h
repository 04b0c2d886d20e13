#pragma once

#include <attnlab/config/load.h>
#include <attnlab/experiment/result.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace attnlab {

/// The score that a paper gives for a config. It belongs to the config's file, and no run keeps it.
struct Published {
  std::string set;
  std::string metric;
  double score = 0;
  std::string source;
  std::vector<std::string> changes = {};  ///< The keys whose values are not that config's.

  /// A sentence, without its full stop, that puts the runs' mean beside it, or says that they have
  /// no such score. There must be a run.
  std::string beside(std::span<const RunResult> runs) const;
};

/// Reads the `published` section.
std::optional<Published> read_published(config::Section published);

/// The keys that can bear on a score, and in which `resolved` differs from the config that has the
/// published score: `layers` up to the one that states it, with each preset as it was shipped.
std::vector<std::string> changes_since_published(config::Layers layers,
                                                 const config::Resolved& resolved,
                                                 const config::Reader& reader);

}  // namespace attnlab
