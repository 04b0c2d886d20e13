#include <attnlab/experiment/api.h>
#include <attnlab/run/run.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/translate/reading.h>
#include <attnlab/translate/translator.h>

namespace attnlab {

RunResult train_config(const std::filesystem::path& config, const std::filesystem::path& out,
                       const std::vector<std::string>& assignments, const RuntimeOptions& options) {
  return execute_run(load_run_config(config, assignments), {out},
                     {.runtime = start_runtime(options)});
}

std::vector<std::string> translate_lines(const std::vector<std::filesystem::path>& runs,
                                         const std::vector<std::string>& lines,
                                         const RuntimeOptions& options) {
  const std::vector<RunModel> models = load_ensemble(runs, start_runtime(options));
  require_known(models.front(), *models.front().vocabularies.source, "the lines", lines);
  return Translator(models).best(lines, {"the lines", 1});
}

}  // namespace attnlab
