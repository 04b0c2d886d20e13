#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/experiment/result.h>

#include <nlohmann/json.hpp>

namespace attnlab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SetScores, bleu, chrf, bleu_signature, chrf_signature)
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
