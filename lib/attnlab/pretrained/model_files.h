#pragma once

#include <attnlab/pretrained/hub.h>
#include <attnlab/weights/safetensors.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace attnlab {

/// What `save_pretrained` wrote. Each function throws InputError for a file that is damaged.
class ModelFiles {
 public:
  /// `model` is a folder, or else a name on the hub. Only that takes a `revision`.
  ModelFiles(std::string model, const std::string& revision);

  /// A JSON object, or null if there is no such file.
  nlohmann::json json(const std::string& file) const;

  /// The bytes of a SentencePiece model, or none if there is no such file.
  std::string pieces(const std::string& file) const;

  /// Those of model.safetensors, or of all the files that its index lists.
  NamedTensors weights() const;

  /// The model's name or folder, and on the hub its revision and commit.
  const nlohmann::json& origin() const { return origin_; }

  Location where(const std::string& file) const;
  InputError lacks(const std::string& file) const;

 private:
  bool read(const std::string& file, const FileReader& reader) const;

  std::string model_;
  std::optional<HubModel> hub_;
  nlohmann::json origin_;
};

}  // namespace attnlab
