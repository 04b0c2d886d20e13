#include <attnlab/base/log.h>
#include <attnlab/run/fine_tuning.h>
#include <attnlab/run/record.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/setup/settings.h>
#include <attnlab/weights/weights.h>
#include <fmt/ranges.h>

namespace attnlab {
namespace {

RunFolder start_of(const RunConfig& config) {
  return {config.settings->train.init_from.value_or("")};
}

InputError start_fault(const RunConfig& config, const std::string& cause) {
  return {config.resolved.tree.find("train.init_from")->where,
          fmt::format("train.init_from is {}, {}", start_of(config).path.string(), cause)};
}

void warn_of_idle_vocab(const RunConfig& config) {
  const config::Node theirs = saved_config(start_of(config));
  for (const auto& [key, leaf] : config::leaves(config.resolved.tree)) {
    if (!key.starts_with("vocab.") || leaf->is_default) continue;
    const config::Node* other = theirs.find(key);
    if (other != nullptr && config::to_flow(*other) == config::to_flow(*leaf)) continue;
    log::warn("{} has no effect: the vocabulary comes from train.init_from", key);
  }
}

}  // namespace

std::string final_weights_hash(const RunFolder& folder) {
  return open_record(folder).value_or(RunRecord()).weights;
}

void require_finished_start(const RunConfig& config) {
  const RunFolder start = start_of(config);
  if (!std::filesystem::is_directory(start.path)) {
    throw start_fault(config, "but there is no such run folder");
  }
  const std::string weights = final_weights_hash(start);
  if (weights.empty()) throw start_fault(config, "which holds no finished run with its weights");
  if (weights != hash_if_there(start.model())) {
    throw start_fault(config, "whose model.safetensors is gone or damaged, or is not its own");
  }
}

corpus::Vocabularies starting_vocabularies(const RunConfig& config) {
  require_finished_start(config);
  warn_of_idle_vocab(config);
  corpus::Vocabularies vocabularies = load_run_vocabularies(start_of(config));
  if (ties_source(config.settings->model.tying) && !vocabularies.joint()) {
    throw start_fault(config, "which has two vocabularies; this model.tie_embeddings needs one");
  }
  return vocabularies;
}

void copy_starting_weights(const RunConfig& config, Model& model) {
  require_finished_start(config);
  NamedTensors theirs = load_safetensors(start_of(config).model()).tensors;
  const NamedTensors own = named_weights(model);
  std::vector<std::string> fresh;
  const at::NoGradGuard no_grad;
  for (const auto& [name, weight] : own) {
    const auto found = theirs.find(name);
    if (found == theirs.end() || found->second.sizes() != weight.sizes()) {
      fresh.push_back(name);
      continue;
    }
    weight.copy_(found->second);
    theirs.erase(found);
  }
  if (fresh.size() == own.size()) {
    throw start_fault(config, "but none of its weights has a name and shape that this model has");
  }
  log::info("took {} of {} weights from {}", own.size() - fresh.size(), own.size(),
            start_of(config).path.string());
  if (!fresh.empty()) log::info("new weights: {}", fmt::join(fresh, ", "));
  std::vector<std::string> unused;
  for (const auto& entry : theirs) unused.push_back(entry.first);
  if (!unused.empty()) log::info("weights not taken: {}", fmt::join(unused, ", "));
}

}  // namespace attnlab
