#include <attnlab/report/settings_tables.h>

#include <algorithm>
#include <set>

namespace attnlab::report {
namespace {

std::string setting_of(const System& system, const std::string& key) {
  const auto found = system.settings.find(key);
  return found == system.settings.end() ? no_value : found->second;
}

std::set<std::string> differing_keys(const std::vector<const System*>& systems) {
  std::set<std::string> keys;
  for (const System* system : systems) {
    for (const auto& setting : system->settings) keys.insert(setting.first);
  }
  std::erase_if(keys, [&](const std::string& key) {
    const std::string first = setting_of(*systems.front(), key);
    return std::ranges::all_of(systems,
                               [&](const System* one) { return setting_of(*one, key) == first; });
  });
  return keys;
}

void add_changes(Table& table, const System& system, const System& baseline) {
  std::set<std::string> keys = differing_keys({&system, &baseline});
  const auto is_lone_default = [&](const std::string& key) {
    return (system.defaults.contains(key) && !baseline.settings.contains(key)) ||
           (baseline.defaults.contains(key) && !system.settings.contains(key));
  };
  if (std::erase_if(keys, is_lone_default) > 0) {
    table.notes = {"A setting that only one side has is left out here if it is at its default."};
  }
  const size_t first = table.rows.size();
  for (const std::string& key : keys) {
    table.rows.push_back({"", "", key, setting_of(system, key), setting_of(baseline, key)});
  }
  if (keys.empty()) table.rows.push_back({"", "", "(none)", "", ""});
  table.rows[first][0] = system.shown();
  table.rows[first][1] = baseline.shown();
}

}  // namespace

Table changes_table(const Results& results) {
  Table table;
  for (const char* title : {"System", "Baseline", "Setting", "Its value", "The baseline's"}) {
    table.columns.push_back({title, false});
  }
  for (const System& system : results.systems) {
    if (const System* baseline = results.baseline_of(system)) add_changes(table, system, *baseline);
  }
  return table;
}

Table settings_table(const Results& results) {
  Table table{{{"Setting", false}}, {}, {}};
  std::vector<const System*> systems;
  for (const System& system : results.systems) {
    table.columns.push_back({system.shown(), false});
    systems.push_back(&system);
  }
  for (const std::string& key : differing_keys(systems)) {
    table.rows.push_back({key});
    for (const System* system : systems) table.rows.back().push_back(setting_of(*system, key));
  }
  return table;
}

std::set<std::string> varying_keys(const Results& results) {
  std::vector<const System*> systems;
  std::set<std::string> keys;
  for (const System& system : results.systems) {
    if (!system.runs.empty()) systems.push_back(&system);
    for (const Run& run : system.runs) {
      for (const auto& setting : run.settings) keys.insert(setting.first);
    }
  }
  keys.merge(differing_keys(systems));
  return keys;
}

}  // namespace attnlab::report
