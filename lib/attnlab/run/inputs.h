#pragma once

#include <attnlab/corpus/training_text.h>
#include <attnlab/run/record.h>
#include <attnlab/setup/data_defaults.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace attnlab {

struct RunTexts {
  corpus::TrainingText train;
  std::map<std::string, corpus::ParallelText> sets;  ///< To be scored: "dev", and the test sets.

  /// The sentences of a set that training has too. They are searched for once.
  const std::vector<size_t>& seen_lines(const std::string& set) const;

  mutable std::map<std::string, std::vector<size_t>> seen = {};
};

/// What a run reads besides its config.
struct RunInputs {
  std::shared_ptr<const RunTexts> texts;
  /// Of what training reads: "train", "dev", a given "vocab", the weights that it starts from as
  /// "init" if those are there, and the `plugins`.
  Hashes hashes;
  Hashes plugins;                        ///< As `plugin_hashes` gives them.
  std::vector<DataChoice> choices = {};  ///< For a run that begins now.
};

/// Reads each distinct `data` section once, so it does not see a later change to the files.
class InputReader {
 public:
  /// With `dev_only`, it leaves the test sets unread.
  explicit InputReader(bool dev_only) : dev_only_(dev_only) {}

  RunInputs read(const RunConfig& config);

  /// The config as a run would have it that began now, with the defaults in `inherited`.
  RunConfig settle(const RunConfig& config, const config::Node& inherited = {});

 private:
  bool dev_only_;
  std::map<std::string, std::shared_ptr<const RunTexts>> texts_;
  std::map<std::string, std::vector<DataChoice>> choices_;
};

/// The size and time of each file that the config names for training and dev.
Hashes stamp_files(const RunConfig& config);

/// How the training text, the dev set, a given vocabulary and the first weights differ from the
/// record's, a line each.
std::vector<std::string> changed_inputs(const RunRecord& record, const RunConfig& config,
                                        const RunInputs& inputs);

/// The line for first weights that differ.
std::string other_start(const RunConfig& config);

/// The parts, such as "score: distance", whose plugin is not the file that `recorded` has.
std::vector<std::string> rebuilt_plugins(const Hashes& recorded, const Hashes& plugins);

}  // namespace attnlab
