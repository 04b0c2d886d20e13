#include <attnlab/analysis/data_report.h>
#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/corpus/manifest.h>
#include <attnlab/study/plan.h>
#include <fmt/ranges.h>

#include <set>

#include "command.h"
#include "common_flags.h"

namespace attnlab::app {
namespace {

class DataCommand : public Command {
 public:
  void declare(CLI::App& flags) override {
    flags.require_subcommand(1);
    flags.add_subcommand("fetch", "Download and verify a corpus, and print where its files are")
        ->fallthrough()
        ->add_option("CORPUS", corpus_, fmt::format("{}", fmt::join(corpus::corpus_names(), ", ")))
        ->required();
    inspect_ = flags.add_subcommand("inspect", "Count, measure and check a config's sentences");
    inspect_->fallthrough()
        ->add_option("CONFIG", config_, "A config's or a study's YAML file")
        ->required();
    add_set_flag(*inspect_, assignments_);
    inspect_->add_option("--lines", lines_, "Line numbers to list for each finding")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    add_threads_flag(*inspect_, threads_);
    add_plugin_flag(*inspect_);
  }

  void run() override { inspect_->parsed() ? inspect() : fetch(); }

 private:
  void inspect() const {
    std::vector<SystemConfig> configs = load_each_config(config_, assignments_);
    std::set<std::string> seen;
    std::erase_if(configs,
                  [&](const auto& one) { return !seen.insert(inputs_key(one.config)).second; });
    for (const auto& [system, config] : configs) {
      const std::vector<report::Table> tables =
          report_on_data(config, lines_, threads_ > 0 ? threads_ : available_cores());
      if (configs.size() > 1) write_stdout(fmt::format("\n{}:\n", system));
      write_stdout(report::to_text(tables.front()) + "\n" + report::to_text(tables.back()));
    }
  }

  void fetch() const {
    const corpus::NamedCorpus named(corpus_);
    log::info("{}", named.manifest().credit);
    for (const std::string& file : named.files()) {
      write_stdout(corpus::obtain_file(named.manifest(), file).string() + "\n");
    }
  }

  CLI::App* inspect_ = nullptr;
  std::string corpus_;
  std::string config_;
  std::vector<std::string> assignments_;
  size_t lines_ = 10;
  int threads_ = 0;
};

const bool data_added =
    add_command<DataCommand>("data", "Inspect a config's data, or fetch a corpus");

}  // namespace
}  // namespace attnlab::app
