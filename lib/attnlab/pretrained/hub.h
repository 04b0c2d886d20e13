#pragma once

#include <attnlab/corpus/download.h>
#include <attnlab/pretrained/hub_settings.h>

#include <filesystem>
#include <functional>
#include <string>

namespace attnlab {

/// Reads a file, and throws InputError if it is not what it should be.
using FileReader = std::function<void(const std::filesystem::path&)>;

/// One revision of a model on the Hugging Face hub. Its files are kept in the hub's own cache, laid
/// out as `huggingface_hub` does. Those of a mirror that names no commit are kept in attnlab's.
class HubModel {
 public:
  /// Finds the revision's commit: on the hub, or in the cache if the hub cannot be asked. An empty
  /// `revision` is "main". Throws InputError if neither has the model.
  HubModel(std::string name, const std::string& revision);

  /// Empty if the server names none.
  const std::string& commit() const { return commit_; }

  /// Why the hub is not asked for files; empty if it is.
  const std::string& obstacle() const { return obstacle_; }

  /// Hands the file to `reader`, and returns false if there is none. A download is kept only if it
  /// has the size and the hash that the hub gives, and `reader` takes it.
  bool read(const std::string& file, const FileReader& reader) const;

 private:
  void find_commit();
  std::string address_of(const std::string& file) const;
  std::string explain(const corpus::Reply& reply, const std::string& file) const;
  std::filesystem::path snapshot() const;
  void fetch(const std::string& file, const corpus::Reply& reply, const FileReader& reader) const;

  std::string name_;
  std::string revision_;
  HubSettings hub_ = read_hub_settings();
  std::filesystem::path folder_;  ///< The model's, in the hub's cache.
  std::string commit_;
  std::string obstacle_;
};

/// OWNER/NAME, or NAME alone.
bool is_hub_name(const std::string& model);

}  // namespace attnlab
