#include <attnlab/base/replaced.h>
#include <attnlab/report/local_paths.h>
#include <fmt/format.h>

#include <regex>
#include <vector>

namespace attnlab::report {
namespace {

/// The values, as YAML, that may name files.
std::vector<std::string*> file_settings(findings::StudyState& state) {
  std::vector<std::string*> values;
  const auto add = [&](findings::Settings& settings) {
    for (auto& [key, value] : settings) {
      if (key.starts_with("data.") || key == "vocab.model" || key == "train.init_from")
        values.push_back(&value);
    }
  };
  for (findings::System& system : state.systems) {
    findings::Tuning& tuning = system.tuning;
    for (auto* settings : {&system.settings, &tuning.shortcuts, &tuning.winner}) add(*settings);
    for (findings::TrialResult& trial : tuning.trials) add(trial.values);
    for (findings::Run& run : system.runs) add(run.settings);
  }
  return values;
}

}  // namespace

LocalPathsHidden::LocalPathsHidden(findings::StudyState& state,
                                   const std::filesystem::path& study) {
  const std::vector<std::string*> settings = file_settings(state);
  const std::regex path(R"re("(/(?:[^"\\]|\\.)*)"|^(/.*)|[\[ ](/[^,\]]*))re");
  std::map<std::string, int> uses;
  for (const std::string* value : settings) {
    for (std::sregex_iterator found(value->begin(), value->end(), path), end; found != end;
         ++found) {
      const std::filesystem::path file = found->str(1) + found->str(2) + found->str(3);
      if (short_names_.contains(file)) continue;
      const std::string name = (file.has_filename() ? file : file.parent_path()).filename();
      const int use = ++uses[name];
      short_names_[file] = use == 1 ? name : fmt::format("{} ({})", name, use);
      // As it stands in the name of a grid's system.
      short_names_[replaced(file.string(), "/", "_")] = short_names_.at(file);
      if (file.parent_path().has_relative_path()) short_names_[file.parent_path() / ""] = "";
    }
  }
  const std::filesystem::path whole = absolute(study).lexically_normal() / "";
  if (whole.has_relative_path()) short_names_[whole] = "";

  const auto change = [&](std::string& text, std::string hidden) {
    originals_[&text] = std::exchange(text, std::move(hidden));
  };
  for (std::string* value : settings) change(*value, hide_known(*value));
  for (std::string& note : state.notes) change(note, hide(note));
  for (findings::System& system : state.systems) {
    change(system.label, hide_known(system.shown()));
    for (findings::MissingRun& run : system.missing) change(run.cause, hide(run.cause));
  }
}

LocalPathsHidden::~LocalPathsHidden() {
  for (auto& [text, original] : originals_) *text = std::move(original);
}

std::string LocalPathsHidden::hide_known(std::string text) const {
  for (const auto& [path, name] : short_names_) text = replaced(text, path, name);
  return text;
}

std::string LocalPathsHidden::hide(std::string message) const {
  static const std::regex folders(R"re((^|[\s"(\[=])(?:\.\.|~)?/(?:[^\s"/]+/)+)re");
  return std::regex_replace(hide_known(std::move(message)), folders, "$1");
}

}  // namespace attnlab::report
