#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/experiment/result.h>

#include <nlohmann/json.hpp>

namespace attnlab {

// Every metric is written as BLEU is: "exact" and "exact_signature".
template <typename Json>
void to_json(Json& json, const SetScores& scores) {
  json = {{"bleu", scores.bleu},
          {"chrf", scores.chrf},
          {"bleu_signature", scores.bleu_signature},
          {"chrf_signature", scores.chrf_signature}};
  for (const auto& [name, score] : scores.others) {
    json[name] = score.value;
    json[name + "_signature"] = score.signature;
  }
  if (scores.capped > 0) json["capped"] = scores.capped;
  if (!scores.alignment.empty()) json["alignment"] = scores.alignment;
}

template <typename Json>
void from_json(const Json& json, SetScores& scores) {
  scores = {json.at("bleu"), json.at("chrf"), json.at("bleu_signature"), json.at("chrf_signature")};
  for (const auto& [name, value] : json.items()) {
    if (name == "bleu" || name == "chrf" || !json.contains(name + "_signature")) continue;
    scores.others[name] = {value, json.at(name + "_signature")};
  }
  scores.capped = json.value("capped", int64_t{0});
  scores.alignment = json.value("alignment", "");
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Provenance, train, sets, plugins, build, processor,
                                                device, precision, threads, ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunResult, parameters, updates, best_update, epochs,
                                   stopped_early, train_seconds, target_tokens, dev_loss,
                                   dev_perplexity, dev_accuracy, scores, fused, provenance)

std::string to_json(const RunResult& result) {
  return nlohmann::ordered_json(result).dump(2) + '\n';
}

RunResult parse_result(const std::string& text, const Location& where) {
  try {
    return nlohmann::json::parse(text).get<RunResult>();
  } catch (const nlohmann::json::exception& error) {
    throw InputError(where, std::string("damaged: ") + error.what());
  }
}

RunResult read_result(const std::filesystem::path& file) {
  return parse_result(read_file(file), {file.string()});
}

}  // namespace attnlab
