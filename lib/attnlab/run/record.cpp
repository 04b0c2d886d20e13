#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/json_text.h>
#include <attnlab/config/parse.h>
#include <attnlab/run/kept_plugins.h>
#include <attnlab/run/record.h>
#include <attnlab/weights/safetensors.h>

#include <nlohmann/json.hpp>

namespace attnlab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputCap, ratio, extra)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, id, config, inputs, stamps, vocabulary, weights,
                                   metrics, translations, shown, cap, capped)

namespace {

constexpr int record_format = 1;

/// A result has all the hashes of inputs.json but a given vocabulary's, which the folder has.
Hashes inputs_behind(const RunResult& result, const RunFolder& folder, const std::string& config) {
  Hashes inputs = result.provenance.plugins;
  Hashes sets = result.provenance.sets;
  inputs.insert({{"train", result.provenance.train}, {"dev", sets["dev"]}});
  const config::Node written = config::parse_yaml(config, folder.config().string(), folder.path);
  if (written.find("vocab.model") != nullptr) inputs["vocab"] = vocabulary_hash(folder);
  return inputs;
}

/// Empty if the file is missing or fails its own checksum.
std::string hash_of_intact_model(const RunFolder& folder) {
  if (!std::filesystem::exists(folder.model())) return {};
  try {
    load_safetensors(folder.model());
  } catch (const DamagedFile&) {
    return {};
  }
  return sha256_file(folder.model());
}

}  // namespace

void RunRecord::reopen() {
  result.reset();
  weights.clear();
  metrics.clear();
  translations.clear();
  shown.clear();
  capped.clear();
}

std::optional<RunRecord> saved_record(const RunFolder& folder, std::vector<std::string>& damage) {
  if (!std::filesystem::exists(folder.record())) return std::nullopt;
  const Location where{folder.record().string()};
  auto json = nlohmann::json::parse(read_file(folder.record()), nullptr, false);
  if (json.is_object() && json["format"].is_number() && json["format"] > record_format) {
    throw InputError(where, "its format needs a newer attnlab");
  }
  try {
    const auto checksum = json.at("sha256").get<std::string>();
    json.erase("sha256");
    if (checksum != sha256(json_text(json))) throw InputError("its checksum does not match");
    auto record = json.get<RunRecord>();
    if (json.contains("result")) record.result = parse_result(json["result"].dump(), where);
    return record;
  } catch (const std::exception&) {
    damage.emplace_back("record.json is damaged, so the folder's files are taken as they are");
    return std::nullopt;
  }
}

RunRecord implied_record(const RunFolder& folder) {
  RunRecord record;
  record.config = whole_config(folder);
  record.vocabulary = vocabulary_hash(folder);
  try {
    record.result = read_result(folder.result());
  } catch (const InputError&) {
    record.result.reset();  // The last checkpoint gives it again.
  }
  if (const std::optional<Hashes> inputs = listed_inputs(folder)) {
    record.inputs = *inputs;
  } else if (record.result) {
    record.inputs = inputs_behind(*record.result, folder, record.config);
  } else {
    throw InputError("its inputs.json is missing or damaged, so its data is not known");
  }
  if (record.result) {
    record.weights = hash_of_intact_model(folder);
    record.metrics = hash_if_there(folder.metrics());
  }
  return record;
}

void save_record(const RunFolder& folder, const RunRecord& record) {
  nlohmann::json json = record;
  json["format"] = record_format;
  if (record.result) json["result"] = nlohmann::json::parse(to_json(*record.result));
  json["sha256"] = sha256(json_text(json));
  write_file(folder.record(), json_text(json, 2) + '\n');
}

void publish_record(const RunFolder& folder, const RunRecord& record) {
  std::vector<std::string> damage;
  const std::optional<RunRecord> before = saved_record(folder, damage);
  if (before && state_of_config(folder, *before) == ConfigFile::edited &&
      state_of_config(folder, record) == ConfigFile::edited) {
    set_aside(folder.config());
  }
  const bool is_scored = record.result && !record.result->scores.empty();
  if (!is_scored) std::filesystem::remove(folder.result());
  save_record(folder, record);
  keep_plugins(folder, record.inputs);
  write_file(folder.input_hashes(), nlohmann::json(record.inputs).dump(2) + '\n');
  write_file(folder.config(), record.config);
  if (is_scored) write_file(folder.result(), to_json(*record.result));
}

std::string whole_config(const RunFolder& folder) {
  if (!std::filesystem::exists(folder.config())) throw InputError("its config.yaml is missing");
  // A run's config lists every key, and this one last. Defaults must not stand in for lost ones.
  if (config::parse_file(folder.config()).find("evaluate.lowercase") == nullptr) {
    throw InputError({folder.config().string()}, "cut short: it ends before evaluate.lowercase");
  }
  return read_file(folder.config());
}

ConfigFile state_of_config(const RunFolder& folder, const RunRecord& record) {
  if (!std::filesystem::exists(folder.config())) return ConfigFile::lost;
  // As JSON holds it, since a path need not be UTF-8.
  const std::string text = json_text(nlohmann::json(read_file(folder.config())));
  const std::string own = json_text(nlohmann::json(record.config));
  if (text == own) return ConfigFile::own;
  return own.starts_with(text.substr(0, text.size() - 1)) ? ConfigFile::lost : ConfigFile::edited;
}

std::optional<Hashes> listed_inputs(const RunFolder& folder) {
  if (!std::filesystem::exists(folder.input_hashes())) return std::nullopt;
  try {
    return nlohmann::json::parse(read_file(folder.input_hashes())).get<Hashes>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

Hashes recorded_inputs(const RunFolder& folder) {
  std::vector<std::string> damage;
  const std::optional<RunRecord> record = saved_record(folder, damage);
  return record ? record->inputs : listed_inputs(folder).value_or(Hashes());
}

std::string vocabulary_hash(const corpus::Vocabularies& vocabularies) {
  return sha256(vocabularies.source->model()) +
         (vocabularies.joint() ? "" : sha256(vocabularies.target->model()));
}

std::string vocabulary_hash(const RunFolder& folder) {
  try {
    return vocabulary_hash(corpus::load_vocabularies(folder.path));
  } catch (const InputError&) {
    return {};
  }
}

std::string hash_if_there(const std::filesystem::path& file) {
  return std::filesystem::exists(file) ? sha256_file(file) : "";
}

}  // namespace attnlab
