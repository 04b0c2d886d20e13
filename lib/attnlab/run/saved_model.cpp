#include <attnlab/run/building.h>
#include <attnlab/run/inputs.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/setup/settings.h>
#include <fmt/format.h>

namespace attnlab {
namespace {

void require_same_pieces(const corpus::Vocabulary& own, const corpus::Vocabulary& first,
                         const char* side, const Location& where) {
  std::string difference;
  if (own.size() != first.size()) {
    difference = fmt::format("it has {} pieces, not {}", own.size(), first.size());
  }
  for (int32_t id = 0; difference.empty() && id < own.size(); ++id) {
    if (own.piece(id) == first.piece(id)) continue;
    difference = fmt::format("piece {} is {:?}, not {:?}", id, own.piece(id), first.piece(id));
  }
  if (difference.empty()) return;
  throw InputError(where, fmt::format("its {} vocabulary differs from the first run's ({}); the "
                                      "runs of an ensemble must share their vocabularies",
                                      side, difference));
}

}  // namespace

RunModel load_run_model(const RunFolder& folder, const Runtime& runtime) {
  const Location where{folder.path.string()};
  if (!std::filesystem::is_directory(folder.path)) throw InputError(where, "no such run folder");
  if (!std::filesystem::exists(folder.config())) {
    throw InputError(where,
                     "not a run folder: it has no config.yaml (a study's runs are in "
                     "<system>/seed-<n>)");
  }
  const RunConfig config = load_run_config(folder.config());
  warn_of_changed_plugins(folder, config);
  if (!std::filesystem::exists(folder.model())) {
    throw InputError(where, std::filesystem::exists(folder.result())
                                ? "its model.safetensors is gone"
                                : "it has no model.safetensors, which the first validation saves");
  }
  return saved_run_model(*config.settings, corpus::load_vocabularies(folder.path), folder.model(),
                         runtime);
}

std::vector<RunModel> load_ensemble(std::span<const std::filesystem::path> folders,
                                    const Runtime& runtime) {
  if (folders.empty()) throw InputError("no run folder is given");
  std::vector<RunModel> runs;
  for (const std::filesystem::path& folder : folders) {
    const auto& own = runs.emplace_back(load_run_model({folder}, runtime)).vocabularies;
    const auto& first = runs.front().vocabularies;
    require_same_pieces(*own.source, *first.source, "source", {folder.string()});
    require_same_pieces(*own.target, *first.target, "target", {folder.string()});
  }
  return runs;
}

RunDev load_run_dev(const RunFolder& folder) {
  const RunConfig config = load_run_config(folder.config());
  return {corpus::load_dev(config.settings->data), config.settings->evaluate};
}

}  // namespace attnlab
