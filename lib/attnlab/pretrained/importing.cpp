#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/json_text.h>
#include <attnlab/config/parse.h>
#include <attnlab/config/values.h>
#include <attnlab/pretrained/importing.h>
#include <attnlab/pretrained/t5.h>
#include <attnlab/run/record.h>
#include <attnlab/setup/run_config.h>
#include <attnlab/setup/settings.h>
#include <attnlab/text/unicode.h>
#include <attnlab/weights/weights.h>
#include <fmt/format.h>

namespace attnlab {
namespace {

void require_empty(const RunFolder& folder) {
  if (!std::filesystem::exists(folder.path)) return;
  if (!std::filesystem::is_directory(folder.path)) {
    throw InputError({folder.path.string()}, "not a folder");
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder.path)) {
    if (entry.path() == folder.lock()) continue;
    throw InputError({folder.path.string()},
                     fmt::format("holds {} already; choose another folder, or move it away",
                                 entry.path().filename().string()));
  }
}

/// Unlike a run's resolved config, this has `attention` once for all sites, so that a config which
/// extends it can change them all with one key.
std::string model_sections(const Pretrained& pretrained, const std::string& prefix) {
  std::string yaml = "vocab:\n  model: vocab.model\nmodel:\n" + pretrained.settings;
  if (text::is_blank(prefix)) return yaml;
  return fmt::format("{}  source_prefix: {}\n", yaml,
                     config::to_flow(config::to_node(text::normalize(prefix))));
}

constexpr std::string_view fine_tuning_head = "# To fine-tune, extend this file and add `data`.\n";
constexpr std::string_view fine_tuning_tail = R"(train:
  init_from: .
  epochs: 1
  optimizer: {lr: 3.0e-4}
  schedule: {type: constant}
)";

}  // namespace

int64_t import_model(const ImportOptions& options, const RunFolder& folder) {
  const std::string& model = options.model;
  require_empty(folder);
  const ModelFiles files(model, options.revision);
  const Pretrained pretrained = read_t5(files);
  const std::string sections = model_sections(pretrained, options.prefix);
  const RunConfig config = load_run_config({config::parse_yaml(
      sections, "the settings of " + model, std::filesystem::absolute(folder.path))});
  const auto vocabulary = std::make_shared<const corpus::Vocabulary>(pretrained.vocabulary, model);
  const corpus::Vocabularies vocabularies{vocabulary, vocabulary};
  const std::shared_ptr<Model> built =
      config.settings->model.construct({vocabulary->size(), vocabulary->size()});
  assign(named_weights(*built), pretrained.weights, model);

  const RunLock lock(folder);
  require_empty(folder);
  save_weights(*built, folder.model());
  corpus::save_vocabularies(vocabularies, folder.path);
  write_file(folder.path / "fine-tune.yaml",
             fmt::format("{}{}{}", fine_tuning_head, sections, fine_tuning_tail));
  write_file(folder.path / "origin.json", json_text(files.origin(), 2) + '\n');
  RunRecord record;
  record.config = saved_form(config);
  record.vocabulary = vocabulary_hash(vocabularies);
  record.weights = sha256_file(folder.model());
  publish_record(folder, record);
  return built->parameter_count();
}

}  // namespace attnlab
