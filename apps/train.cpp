#include <attnlab/base/files.h>
#include <attnlab/run/rank_work.h>
#include <attnlab/translate/scores.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <string>
#include <vector>

#include "command.h"
#include "common_flags.h"

namespace attnlab::app {
namespace {

class TrainCommand final : public Command {
 public:
  void declare(CLI::App& flags) override {
    flags.add_option("config", config_, "A YAML file")->required();
    flags.add_option("--out", out_, "The run's folder (default: runs/<config's name>)")
        ->type_name("DIR");
    add_set_flag(flags, assignments_);
    flags.add_flag("--dev-only", dev_only_, "Leave the test sets unread");
    add_accept_flag(flags, accept_plugins_);
    add_runtime_flags(flags, runtime_);
    add_kept_plugins_flag(flags, [this] { return std::vector{out_folder()}; });
  }

  void run() override {
    const RunFolder folder{out_folder()};
    std::vector<std::string> metrics;
    const std::optional<RunResult> result =
        with_ranks(runtime_, command(folder), [&](RunOptions options) {
          options.dev_only = dev_only_;
          options.accept_plugins = accept_plugins_;
          const RunConfig config = load_run_config(config_, assignments_);
          metrics = metrics_of(config);
          return execute_run(config, folder, options);
        });
    if (!result) return;
    std::string summary =
        fmt::format("{}: {} parameters, {} updates, dev perplexity {:.2f}\n", folder.path.string(),
                    result->parameters, result->updates, result->dev_perplexity);
    for (const auto& [set, scores] : result->scores) {
      summary += fmt::format("{}: {}\n", set, scores_line(scores, metrics));
    }
    write_stdout(summary);
  }

 private:
  std::filesystem::path out_folder() const {
    return out_.empty() ? "runs" / std::filesystem::path(config_).stem()
                        : std::filesystem::path(out_);
  }

  /// What ranks must agree on. Each may have its own device and threads.
  std::string command(const RunFolder& folder) const {
    return fmt::format(
        "{:?} {:?} {} {} {} {}", std::filesystem::absolute(config_).lexically_normal().string(),
        std::filesystem::absolute(folder.path).lexically_normal().string(), assignments_, dev_only_,
        static_cast<int>(runtime_.precision), runtime_.plain);
  }

  std::string config_;
  std::string out_;
  std::vector<std::string> assignments_;
  bool dev_only_ = false;
  bool accept_plugins_ = false;
  RuntimeOptions runtime_;
};

const bool train_added =
    add_command<TrainCommand>("train", "Train one model, or resume it, and score it");

}  // namespace
}  // namespace attnlab::app
