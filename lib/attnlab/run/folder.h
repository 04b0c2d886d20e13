#pragma once

#include <attnlab/base/error.h>
#include <attnlab/base/file_lock.h>

#include <filesystem>
#include <string>

namespace attnlab {

/// The names of a run's files.
struct RunFolder {
  std::filesystem::path path;

  std::filesystem::path config() const { return path / "config.yaml"; }
  std::filesystem::path record() const { return path / "record.json"; }
  std::filesystem::path model() const { return path / "model.safetensors"; }
  std::filesystem::path checkpoints() const { return path / "checkpoints"; }
  std::filesystem::path metrics() const { return path / "metrics.jsonl"; }
  std::filesystem::path events() const { return path / "events.out.tfevents.attnlab"; }
  std::filesystem::path log() const { return path / "train.log"; }
  std::filesystem::path result() const { return path / "result.json"; }
  std::filesystem::path lock() const { return path / ".lock"; }
  std::filesystem::path outputs() const { return path / "test"; }
  std::filesystem::path earlier() const { return path / "earlier"; }  ///< All that is set aside.

  /// The final model's translation of a test set, or of "dev".
  std::filesystem::path hypotheses(const std::string& set) const {
    return outputs() / (set + ".hyp");
  }

  /// Its word links, if the set has gold ones.
  std::filesystem::path links(const std::string& set) const { return outputs() / (set + ".links"); }

  /// What the model makes of each of its references, as `ForcedSet::lines`.
  std::filesystem::path losses(const std::string& set) const { return outputs() / (set + ".loss"); }

  /// A translation that a later one has replaced, by its hash.
  std::filesystem::path kept_hypotheses(const std::string& hash) const {
    return earlier() / (hash.substr(0, 16) + ".hyp");
  }

  /// The copy of a plugin, by its hash.
  std::filesystem::path kept_plugin(const std::string& hash) const {
    return path / "plugins" / (hash.substr(0, 16) + ".so");
  }
};

/// Empty if the file is missing.
std::string hash_if_there(const std::filesystem::path& file);

/// Another process is working in the folder.
class RunBusy : public InputError {
 public:
  using InputError::InputError;
};

/// Keeps other processes out of a run folder, which it makes if need be. The system releases the
/// lock when its holder dies.
class RunLock {
 public:
  /// Throws RunBusy rather than wait.
  explicit RunLock(const RunFolder& folder);

 private:
  FileLock lock_;
};

}  // namespace attnlab
