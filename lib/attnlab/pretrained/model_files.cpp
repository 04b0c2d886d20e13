#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/corpus/vocabulary.h>
#include <attnlab/pretrained/model_files.h>
#include <fmt/format.h>

#include <set>
#include <utility>

namespace attnlab {

ModelFiles::ModelFiles(std::string model, const std::string& revision) : model_(std::move(model)) {
  std::error_code unreadable;
  if (std::filesystem::is_directory(model_, unreadable)) {
    if (!revision.empty()) {
      throw InputError({"--revision"}, model_ + " is a folder, and has no revisions");
    }
    origin_ = {{"folder", std::filesystem::absolute(model_).lexically_normal().string()}};
    return;
  }
  if (std::filesystem::exists(model_, unreadable) || !is_hub_name(model_)) {
    throw InputError({model_}, "not a folder, nor a name on the hub such as google-t5/t5-small");
  }
  const std::string& commit = hub_.emplace(model_, revision).commit();
  origin_ = {{"model", model_}, {"revision", revision.empty() ? "main" : revision}};
  origin_["commit"] = commit.empty() ? nlohmann::json() : nlohmann::json(commit);
  if (!commit.empty()) log::info("{} is at commit {}", model_, commit);
}

bool ModelFiles::read(const std::string& file, const FileReader& reader) const {
  if (hub_) return hub_->read(file, reader);
  const std::filesystem::path path = std::filesystem::path(model_) / file;
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable)) return false;
  reader(path);
  return true;
}

Location ModelFiles::where(const std::string& file) const {
  return {(std::filesystem::path(model_) / file).string()};
}

InputError ModelFiles::lacks(const std::string& file) const {
  if (hub_ && !hub_->obstacle().empty()) {
    return {{model_}, fmt::format("the cache has no {}, and {}", file, hub_->obstacle())};
  }
  return {{model_}, fmt::format("the {} has no {}", hub_ ? "model" : "folder", file)};
}

nlohmann::json ModelFiles::json(const std::string& file) const {
  nlohmann::json found;
  read(file, [&](const std::filesystem::path& path) {
    found = nlohmann::json::parse(read_file(path), nullptr, false);
    // A server's complaint may come as JSON.
    if (found.is_object() && !(found.contains("error") && found["error"].is_string())) return;
    throw InputError({path.string()}, "damaged, or not a model's JSON");
  });
  return found;
}

std::string ModelFiles::pieces(const std::string& file) const {
  std::string model;
  read(file,
       [&](const std::filesystem::path& path) { model = corpus::read_vocabulary(path)->model(); });
  return model;
}

NamedTensors ModelFiles::weights() const {
  NamedTensors weights;
  const auto take = [&](const std::filesystem::path& path) {
    weights.merge(load_safetensors(path).tensors);
  };
  if (read("model.safetensors", take)) return weights;

  const std::string index_file = "model.safetensors.index.json";
  nlohmann::json index = json(index_file);
  if (index.is_null()) {
    throw lacks(
        fmt::format("model.safetensors or {} (pytorch_model.bin is not read: load it in "
                    "transformers, and call save_pretrained)",
                    index_file));
  }
  std::set<std::string> shards;
  for (const nlohmann::json& shard : index["weight_map"]) {
    if (!shard.is_string() || !is_hub_name(shard)) {
      throw InputError(where(index_file), fmt::format("{} is not a file's name", shard.dump()));
    }
    shards.insert(shard.get<std::string>());
  }
  for (const std::string& shard : shards) {
    if (!read(shard, take)) throw lacks(shard);
  }
  return weights;
}

}  // namespace attnlab
