#include <attnlab/base/counted.h>
#include <attnlab/findings/state.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::findings {
namespace {

/// A run's result names its sets without the data set.
template <typename Value>
const Value* find_set(const std::map<std::string, Value>& sets, const std::string& dataset,
                      const std::string& set) {
  const std::string prefix = set_name(dataset, "");
  const auto found = set.starts_with(prefix) ? sets.find(set.substr(prefix.size())) : sets.end();
  return found == sets.end() ? nullptr : &found->second;
}

}  // namespace

std::string set_name(const std::string& dataset, const std::string& set) {
  return dataset.empty() ? set : dataset + "/" + set;
}

const SetScores* Run::on(const std::string& set) const {
  return find_set(result.scores, dataset, set);
}

std::string Run::text_hash(const std::string& set) const {
  const std::string* hash = find_set(result.provenance.sets, dataset, set);
  return hash != nullptr && on(set) != nullptr ? *hash : "";
}

std::string Run::hardware() const {
  const Provenance& origin = result.provenance;
  return fmt::format("{}, {}, {}", origin.processor, origin.device, origin.precision);
}

std::string Run::machine() const {
  const Provenance& origin = result.provenance;
  return fmt::format("{}, {}{}, build {}", hardware(), counted(origin.threads, "thread"),
                     origin.ranks == 1 ? "" : fmt::format(" x {} ranks", origin.ranks),
                     origin.build);
}

std::string setting_of(const System& system, const Run& run, const std::string& key) {
  const auto& settings = run.settings.contains(key) ? run.settings : system.settings;
  return settings.contains(key) ? settings.at(key) : "";
}

std::vector<std::string> StudyState::headline_metrics() const {
  if (lead() == "loss" || std::ranges::count(metrics, "loss") == 0) return {lead()};
  return {lead(), "loss"};
}

std::string StudyState::dataset_of(const std::string& set) const {
  return datasets.empty() ? "" : set.substr(0, set.find('/'));
}

std::string StudyState::local_name(const std::string& set) const {
  return datasets.empty() ? set : set.substr(set.find('/') + 1);
}

std::vector<std::string> StudyState::main_sets() const {
  std::vector<std::string> means = sets;
  std::erase_if(means, [&](const std::string& set) { return !is_mean(set); });
  return means.empty() ? sets : means;
}

std::vector<const Run*> StudyState::runs_for(const System& system, const std::string& set) const {
  const std::string dataset = dataset_of(set);
  std::vector<const Run*> runs;
  for (const Run& run : system.runs) {
    if (dataset == mean_dataset || run.dataset == dataset) runs.push_back(&run);
  }
  return runs;
}

void StudyState::set_baseline(const std::string& name) {
  std::vector<std::string> names;
  for (System& system : systems) {
    names.push_back(system.name);
    system.baseline = system.name == name ? "" : name;
  }
  notes.emplace_back("The baseline was chosen for this report, not declared in the study.");
  if (std::ranges::count(names, name) > 0) return;
  throw InputError({"--baseline"},
                   fmt::format("\"{}\" is not one of: {}", name, fmt::join(names, ", ")));
}

}  // namespace attnlab::findings
