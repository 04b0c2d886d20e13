#pragma once

#include <attnlab/corpus/vocabulary.h>
#include <attnlab/experiment/result.h>
#include <attnlab/run/folder.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace attnlab {

using Hashes = std::map<std::string, std::string>;

/// `decode.max_length_ratio` and `max_length_extra`.
struct OutputCap {
  double ratio = 1;
  int64_t extra = 50;

  bool operator==(const OutputCap&) const = default;
};

/// What a run is, and which files are its own. It is saved in one step, so its parts always agree.
/// config.yaml, inputs.json and result.json show those parts, and can be written again from it.
struct RunRecord {
  std::string id;          ///< Its checkpoints carry it. Empty if it has saved none that do.
  std::string config;      ///< The resolved settings, as YAML. The scores are under these.
  Hashes inputs;           ///< As `RunInputs::hashes`.
  Hashes stamps;           ///< Each data file's size and time, only to name the one that changed.
  std::string vocabulary;  ///< By `vocabulary_hash`; empty if it is not known.
  OutputCap cap;           ///< Where the config leaves it open.

  // Once training is over:
  std::optional<RunResult> result;
  std::string weights;  ///< The hash of model.safetensors.
  std::string metrics;  ///< The hash of metrics.jsonl.
  Hashes translations;  ///< The hash of each one made so far, by what it depends on.
  Hashes shown;         ///< For each set with a score, its key in `translations`.
  std::map<std::string, int64_t>
      capped;  ///< By a translation's key: its lines that reached the cap.

  /// Leaves a record of training that is under way.
  void reopen();
};

/// The folder's record.json. One that is damaged is added to `damage`, and counts as missing.
std::optional<RunRecord> saved_record(const RunFolder& folder, std::vector<std::string>& damage);

/// The record that a folder without one implies: it takes the files as they are. Throws InputError
/// if they do not tell what the run is.
RunRecord implied_record(const RunFolder& folder);

/// Saves record.json alone.
void save_record(const RunFolder& folder, const RunRecord& record);

/// Saves the record, the files that show it, and its plugins. An edited config.yaml is set aside.
void publish_record(const RunFolder& folder, const RunRecord& record);

/// The text of config.yaml, for a folder without a record. Throws InputError if it is cut short.
std::string whole_config(const RunFolder& folder);

enum class ConfigFile : uint8_t { own, lost, edited };  ///< One that is cut short is lost.

ConfigFile state_of_config(const RunFolder& folder, const RunRecord& record);

/// What inputs.json holds, unless it is missing or damaged.
std::optional<Hashes> listed_inputs(const RunFolder& folder);

/// The record's inputs, or else those of inputs.json; none if the folder has neither.
Hashes recorded_inputs(const RunFolder& folder);

std::string vocabulary_hash(const corpus::Vocabularies& vocabularies);

/// That of the folder's vocabularies; empty if they cannot be loaded.
std::string vocabulary_hash(const RunFolder& folder);

/// Empty if the file is missing.
std::string hash_if_there(const std::filesystem::path& file);

}  // namespace attnlab
