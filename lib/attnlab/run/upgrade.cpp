#include <attnlab/base/files.h>
#include <attnlab/config/parse.h>
#include <attnlab/run/record.h>
#include <attnlab/run/upgrade.h>
#include <attnlab/setup/upgrade.h>
#include <attnlab/weights/safetensors.h>

#include <nlohmann/json.hpp>

namespace attnlab {
namespace {

using Json = nlohmann::json;

/// An empty object if the file is missing or damaged.
Json json_object_in(const std::filesystem::path& file) {
  const Json json =
      Json::parse(std::filesystem::exists(file) ? read_file(file) : "", nullptr, false);
  return json.is_object() ? json : Json::object();
}

/// Empty if the file is missing or fails its own checksum.
std::string hash_of_intact_model(const RunFolder& folder) {
  try {
    if (std::filesystem::exists(folder.model())) load_safetensors(folder.model());
  } catch (const DamagedFile&) {
    return {};
  }
  return hash_if_there(folder.model());
}

/// The first release wrote no record, and a later folder may lose its own. The files are then taken
/// as they are.
Json record_from_files(const RunFolder& folder) {
  const config::Node config = config::parse_file(folder.config());
  // Defaults must not stand in for lost keys.
  if (!is_whole_config(config))
    throw InputError({folder.config().string()}, "cut short, or no run's");
  Json record{{"format", 1},
              {"id", ""},
              {"config", read_file(folder.config())},
              {"cap", {{"ratio", 1}, {"extra", 50}}},
              {"inputs", json_object_in(folder.path / "inputs.json")},
              {"stamps", Json::object()},
              {"vocabulary", vocabulary_hash(folder)},
              {"weights", ""},
              {"metrics", ""}};
  RunResult result;
  try {
    result = read_result(folder.result());
  } catch (const InputError&) {
    return record;  // The last checkpoint gives it again.
  }
  record.update({{"result", Json::parse(to_json(result))},
                 {"weights", hash_of_intact_model(folder)},
                 {"metrics", hash_if_there(folder.metrics())}});
  for (const auto& set : result.provenance.sets) {
    record["shown"][set.first] = set.first;
    record["translations"][set.first] = hash_if_there(folder.hypotheses(set.first));
  }
  if (record["inputs"].empty()) {
    record["inputs"] = result.provenance.plugins;
    record["inputs"].update(
        {{"train", result.provenance.train}, {"dev", result.provenance.sets["dev"]}});
    if (config.find("vocab.model") != nullptr) record["inputs"]["vocab"] = record["vocabulary"];
  }
  return record;
}

/// diverged.txt stayed when its folder was tried again under other settings. Saved weights or a log
/// that goes on tell of that.
std::string noted_divergence(const RunFolder& folder) {
  if (!exists(folder.path / "diverged.txt") || exists(folder.checkpoints())) return {};
  const std::vector<std::string> lines = read_saved_lines(folder.path / "diverged.txt");
  const std::string cause = lines.empty() ? "" : lines.back();
  return !exists(folder.log()) || read_file(folder.log()).ends_with(cause + '\n') ? cause : "";
}

/// Format 1 did not say which values were defaults, knew a translation only by a hash of all that
/// it depended on, and noted a trial's divergence in a file.
void upgrade_format_1(Json& record, const RunFolder& folder) {
  const std::string yaml = record.at("config");
  config::Node config = config::parse_yaml(yaml, folder.config().string(), folder.path);
  mark_format_1_defaults(config);
  config::Node upgraded = config;
  upgrade_config(upgraded);
  for (const std::string section : {"decode", "train.validate_decode"}) {
    config::Node* ratio = config.find(section + ".max_length_ratio");
    config::Node* extra = config.find(section + ".max_length_extra");
    if (ratio == nullptr || extra == nullptr) continue;
    if (Json{{"ratio", Json::parse(ratio->text)}, {"extra", Json::parse(extra->text)}} ==
        record["cap"]) {
      ratio->is_default = extra->is_default = true;
    }
  }
  Json translations = Json::array();
  Json shown = Json::object();
  for (const auto& [set, key] : record["shown"].items()) {
    const Json& result = record.at("result");
    shown[set] = record.at("translations").at(key.get<std::string>());
    translations.push_back(
        {{"decode", config::to_flow(upgraded.make("decode"))},
         {"set", result.at("provenance").at("sets").at(set)},
         {"sources", ""},
         {"file", shown[set]},
         {"capped", result.at("scores").value(set, Json::object()).value("capped", 0)}});
  }
  record.erase("cap");
  record.update({{"format", 2},
                 {"config", {{"yaml", yaml}, {"defaults", default_keys(config)}}},
                 {"round", 0},
                 {"divergence", record.contains("result") ? "" : noted_divergence(folder)},
                 {"translations", translations},
                 {"shown", shown}});
}

}  // namespace

bool upgrade_record(Json& record, const RunFolder& folder) {
  if (record.is_null()) record = record_from_files(folder);
  const int format = record.at("format");
  if (format == 1) upgrade_format_1(record, folder);
  return format != record.at("format");
}

void remove_upgraded_files(const RunFolder& folder) {
  for (const char* name : {"inputs.json", "diverged.txt"})
    std::filesystem::remove(folder.path / name);
}

}  // namespace attnlab
