#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/base/progress.h>
#include <attnlab/run/estimate.h>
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
    flags.add_flag("--dry-run", dry_run_,
                   "Check the config and the data, and estimate the time; train nothing");
    add_accept_flag(flags, accept_plugins_);
    add_runtime_flags(flags, runtime_);
    add_kept_plugins_flag(flags, [this] { return std::vector{out_folder()}; });
  }

  void run() override {
    const RunFolder folder{out_folder()};
    if (dry_run_) {
      estimate(folder);
      return;
    }
    std::vector<std::string> metrics;
    std::optional<Published> published;
    const std::optional<RunResult> result =
        with_ranks(runtime_, command(folder), [&](RunOptions options) {
          options.dev_only = dev_only_;
          options.accept_plugins = accept_plugins_;
          const RunConfig config = load_run_config(config_, assignments_);
          metrics = metrics_of(config);
          published = published_of(config);
          return execute_run(config, folder, options);
        });
    if (!result) return;
    std::string summary =
        fmt::format("{}: {} parameters, {} updates, dev perplexity {:.2f}\n", folder.path.string(),
                    result->parameters, result->updates, result->dev_perplexity);
    for (const auto& [set, scores] : result->scores) {
      summary += fmt::format("{}: {}\n", set, scores_line(scores, metrics));
    }
    if (published && (!dev_only_ || published->set == "dev"))
      summary += fmt::format("published: {}\n", published->beside({&*result, 1}));
    write_stdout(summary);
  }

 private:
  void estimate(const RunFolder& folder) const {
    constexpr int64_t most_pairs = 50'000;
    RunOptions options{.runtime = start_runtime(runtime_), .dev_only = dev_only_};
    InputReader reader(dev_only_);
    const Inspection run =
        inspect_run(folder, load_run_config(config_, assignments_), reader, accept_plugins_);
    require_not_stale(run);
    for (const DataChoice& choice : choices_in(run.config, run.inputs.choices))
      log::info("{}", choice.sentence());
    options.inherited.from_own_system = run.standing != Standing::empty;
    const RunEstimate found = estimate_run(run.config, run.inputs, options, {}, most_pairs);
    std::string text = fmt::format(
        "{} parameters, {} updates\nEstimated training: {:.2f} hours ({}). "
        "Validation and decoding are extra.\n",
        found.parameters, found.updates, found.seconds / 3600, format_duration(found.seconds));
    if (found.is_open_ended) text += fmt::format("{}\n", open_end_note);
    if (run.standing != Standing::empty) {
      text += fmt::format("{} has {} of that already.\n", folder.path.string(),
                          run.standing == Standing::unfinished ? "some" : "all");
    }
    write_stdout(text);
  }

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
  bool dry_run_ = false;
  bool accept_plugins_ = false;
  RuntimeOptions runtime_;
};

const bool train_added =
    add_command<TrainCommand>("train", "Train one model, or resume it, and score it");

}  // namespace
}  // namespace attnlab::app
