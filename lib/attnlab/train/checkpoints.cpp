#include <attnlab/base/aside.h>
#include <attnlab/base/counted.h>
#include <attnlab/base/error.h>
#include <attnlab/base/log.h>
#include <attnlab/train/checkpoints.h>
#include <attnlab/weights/weights.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace attnlab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecentUpdates, loss, target_tokens, seconds, rate, gradient_norm)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrainingState, update, epoch, next_batch, epochs_done, seconds,
                                   target_tokens, best_update, best_merit, best_loss,
                                   validations_since_best, plateau_cuts, recent, metrics_bytes,
                                   longest_wait, owes_validation, run, counted_merit, counted_loss)

namespace {

constexpr std::string_view checkpoint_prefix = "update-";
constexpr const char* state_key = "state";

/// A checkpoint's groups of tensors, and what their names start with in its file.
constexpr std::array<std::pair<std::string_view, NamedTensors Checkpoint::*>, 4> tensor_groups{
    {{"weights/", &Checkpoint::weights},
     {"optimizer/", &Checkpoint::optimizer},
     {"best/", &Checkpoint::best},
     {"average/", &Checkpoint::average}}};

/// Earlier releases' checkpoints lack these. No wait is longer than the run.
void upgrade_training_state(nlohmann::json& state) {
  state.emplace("longest_wait", state.at("update"));
  state.emplace("owes_validation", false);
  state.emplace("run", "");
  state.emplace("counted_merit", state.at("best_merit"));
  state.emplace("counted_loss", state.at("best_loss"));
}

Checkpoint read_checkpoint(const std::filesystem::path& path, const std::string& run) {
  TensorFile file = load_safetensors(path);
  if (!file.metadata.contains(checksum_key)) {
    throw DamagedFile({path.string()}, "damaged: it has no checksum");
  }
  Checkpoint checkpoint;
  try {
    auto state = nlohmann::json::parse(file.metadata[state_key]);
    upgrade_training_state(state);
    state.get_to(checkpoint.state);
  } catch (const nlohmann::json::exception&) {
    throw DamagedFile({path.string()}, "not a checkpoint: it has no training state");
  }
  if (!run.empty() && !checkpoint.state.run.empty() && checkpoint.state.run != run) {
    throw DamagedFile({path.string()}, "it is another run's");
  }
  for (const auto& [name, tensor] : file.tensors) {
    for (const auto& [prefix, group] : tensor_groups) {
      if (name.starts_with(prefix)) (checkpoint.*group).emplace(name.substr(prefix.size()), tensor);
    }
  }
  return checkpoint;
}

}  // namespace

Checkpoints::Checkpoints(std::filesystem::path folder, const TrainSettings& settings,
                         std::string run)
    : folder_(std::move(folder)),
      run_(std::move(run)),
      every_(settings.checkpoint_every),
      earlier_in_average_(std::max<int64_t>(settings.average_last - 1, 0)) {}

std::filesystem::path Checkpoints::file(int64_t update) const {
  return folder_ / fmt::format("{}{:07}.safetensors", checkpoint_prefix, update);
}

std::vector<int64_t> Checkpoints::list() const {
  std::vector<int64_t> updates;
  if (!std::filesystem::exists(folder_)) return updates;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(checkpoint_prefix)) continue;
    int64_t update = 0;
    std::from_chars(name.data() + checkpoint_prefix.size(), name.data() + name.size(), update);
    if (file(update).filename() == name) updates.push_back(update);
  }
  std::ranges::sort(updates, std::greater{});
  return updates;
}

int64_t Checkpoints::last_update(const std::filesystem::path& folder) {
  const std::vector<int64_t> updates = Checkpoints(folder, {}).list();
  return updates.empty() ? 0 : updates.front();
}

std::vector<int64_t> Checkpoints::scheduled_before(int64_t update, int64_t count) const {
  std::vector<int64_t> updates = list();
  std::erase_if(updates, [&](int64_t other) { return other >= update || other % every_ != 0; });
  if (std::ssize(updates) > count) updates.resize(count);
  return updates;
}

void Checkpoints::save(const Checkpoint& checkpoint) const {
  TensorFile contents;
  contents.metadata[state_key] = nlohmann::json(checkpoint.state).dump();
  for (const auto& [prefix, group] : tensor_groups) {
    for (const auto& [name, tensor] : checkpoint.*group) {
      contents.tensors.emplace(std::string(prefix) + name, tensor);
    }
  }
  const int64_t update = checkpoint.state.update;
  save_safetensors(file(update), contents);

  const std::vector<int64_t> averaged = scheduled_before(update, earlier_in_average_);
  int64_t older = 0;
  for (const int64_t other : list()) {
    if (other >= update || ++older == 1 || std::ranges::count(averaged, other) > 0) continue;
    std::filesystem::remove(file(other));
  }
}

std::optional<Checkpoint> Checkpoints::load(int64_t update) const {
  try {
    return read_checkpoint(file(update), run_);
  } catch (const DamagedFile& damage) {
    log::warn("{}", damage.what());
    set_aside(file(update), folder_.parent_path() / "earlier");
    return std::nullopt;
  }
}

std::optional<Checkpoint> Checkpoints::newest() const {
  for (const int64_t update : list()) {
    if (auto checkpoint = load(update)) return checkpoint;
  }
  return std::nullopt;
}

std::optional<TrainingState> Checkpoints::newest_state() const {
  for (const int64_t update : list()) {
    try {
      return read_checkpoint(file(update), run_).state;
    } catch (const DamagedFile&) {
      continue;
    }
  }
  return std::nullopt;
}

NamedTensors Checkpoints::average(const NamedTensors& weights, int64_t update) const {
  NamedTensors mean = snapshot(weights);
  std::vector<int64_t> used{update};
  for (const int64_t other : scheduled_before(update, earlier_in_average_)) {
    const std::optional<Checkpoint> checkpoint = load(other);
    if (!checkpoint) continue;
    used.push_back(other);
    for (const auto& [name, tensor] : mean) {
      if (!tensor.is_floating_point()) continue;
      tensor.lerp_(checkpoint->weights.at(name), 1 / static_cast<double>(used.size()));
    }
  }
  std::ranges::reverse(used);
  log::info("averaged the weights of updates {}", fmt::join(used, ", "));
  if (std::ssize(used) <= earlier_in_average_) {
    log::warn("train.average_last is {}, but the average has only {}", earlier_in_average_ + 1,
              counted(used.size(), "checkpoint"));
  }
  return mean;
}

}  // namespace attnlab
