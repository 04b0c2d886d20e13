#include <attnlab/analysis/attention_maps.h>
#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/utf8.h>
#include <attnlab/config/values.h>
#include <attnlab/report/page.h>
#include <attnlab/report/page_data.h>
#include <attnlab/run/saved_model.h>

#include <map>
#include <optional>

#include "command.h"
#include "common_flags.h"

namespace attnlab::app {
namespace {

void require_utf8_flag(const std::string& text, const char* flag) {
  if (valid_utf8_length(text) < text.size()) throw InputError({flag}, "the text is not UTF-8");
}

class AttentionCommand final : public Command {
 public:
  void declare(CLI::App& flags) override {
    flags.add_option("run", folder_, "A run's folder")->required()->type_name("RUN_DIR");
    flags.add_option("--source", source_, "The sentence to translate")->required();
    flags.add_option("--target", target_, "Its translation (default: the beam's own)");
    flags.add_option("-o,--output", output_, "A file that ends in .html, .svg or .json")
        ->required()
        ->type_name("FILE");
    add_runtime_flags(flags, runtime_);
    add_kept_plugins_flag(flags, folder_);
  }

  void run() override {
    const std::map<std::string, std::string (*)(const report::SentenceMaps&)> formats = {
        {".html", report::attention_page},
        {".svg", report::draw_every_head},
        {".json", report::to_json}};
    const auto format =
        formats.find(config::lowercase(std::filesystem::path(output_).extension().string()));
    if (format == formats.end())
      throw InputError({output_}, "the name must end in .html, .svg or .json");
    require_utf8_flag(source_, "--source");
    require_utf8_flag(target_.value_or(""), "--target");

    const report::SentenceMaps sentence =
        map_attention(load_run_model({folder_}, start_runtime(runtime_)), source_, target_);
    if (sentence.maps.empty()) throw InputError({folder_}, "this model has no attention weights");
    write_file(output_, format->second(sentence));
    write_stdout(sentence.sentence.target + '\n');
  }

 private:
  std::string folder_;
  std::string source_;
  std::optional<std::string> target_;
  std::string output_;
  RuntimeOptions runtime_;
};

const bool attention_added = add_command<AttentionCommand>(
    "attention", "Draw the attention of every site, layer and head on one sentence");

}  // namespace
}  // namespace attnlab::app
