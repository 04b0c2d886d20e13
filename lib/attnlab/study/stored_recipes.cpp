#include <attnlab/run/identity.h>
#include <attnlab/setup/recipe.h>
#include <attnlab/study/store.h>
#include <attnlab/study/stored_recipes.h>

#include <array>

namespace attnlab {
namespace {

/// What a config's vocabulary, and then its whole recipe, is chosen by. Earlier formats did not
/// tell a given value from an equal default, so there is a key for the values alone too.
std::array<std::string, 2> lookup_keys(const RunConfig& config, const std::string& text,
                                       bool by_values) {
  const config::Node keys = by_values ? config.resolved.tree : given_part(config.resolved.tree);
  const std::string start = text + (by_values ? " by values " : " as given ");
  return {start + vocabulary_recipe_key(config, keys), start + recipe_key(config, keys)};
}

}  // namespace

StoredRecipes::StoredRecipes(const std::filesystem::path& study,
                             const std::set<std::string>& ignored) {
  std::set<std::filesystem::path> parents;
  for (const std::string& dir : run_dirs(study)) {
    const std::string system = dir.substr(0, dir.find('/'));
    const RunFolder folder{study / dir};
    if (dir.starts_with("earlier/old-") || ignored.contains(system) ||
        parents.contains(folder.path.parent_path()))
      continue;
    try {
      RunRecord record = open_record(folder).value_or(RunRecord());
      const RunConfig saved = load_saved(record.config, folder.config());
      const RunConfig today = with_todays_defaults(saved);
      const config::Node recipe = recipe_part(saved, stored_defaults(saved, today));
      config::Node vocabulary = recipe;
      std::erase_if(vocabulary.children, [](const auto& part) { return part.key != "vocab"; });
      for (const bool by_values : {false, true}) {
        if (by_values && recipe_values(saved).values != recipe_values(today).values) continue;
        const auto [of_vocabulary, of_all] = lookup_keys(today, record.inputs["train"], by_values);
        for (const std::string& owner : {system, std::string()}) {
          by_key_.try_emplace({owner, of_vocabulary}, vocabulary);
          by_key_.try_emplace({owner, of_all}, recipe);
        }
      }
      parents.insert(folder.path.parent_path());
    } catch (const InputError&) {
      continue;  // As when it needs another plugin.
    }
  }
}

config::Node StoredRecipes::kept_for(const std::string& system, const RunConfig& config,
                                     InputReader& reader) const {
  if (by_key_.empty()) return {};
  const std::string text = reader.read(config).texts->train.hash;
  for (const std::string& owner : {system, std::string()}) {
    for (const size_t breadth : {1, 0}) {
      for (const bool by_values : {false, true}) {
        const auto found = by_key_.find({owner, lookup_keys(config, text, by_values)[breadth]});
        if (found != by_key_.end()) return departures(reader.settle(config), found->second);
      }
    }
  }
  return {};
}

}  // namespace attnlab
