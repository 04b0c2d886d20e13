#include <attnlab/base/files.h>
#include <attnlab/check/contract.h>
#include <attnlab/run/building.h>
#include <attnlab/setup/run_config.h>
#include <attnlab/study/plan.h>
#include <fmt/format.h>

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include "command.h"
#include "common_flags.h"

namespace attnlab::app {
namespace {

class CheckCommand final : public Command {
 public:
  void declare(CLI::App& flags) override {
    flags.add_option("config", config_, "A config's or a study's YAML file")->required();
    add_set_flag(flags, assignments_);
    add_plugin_flag(flags);
    add_threads_flag(flags, runtime_.threads);
  }

  void run() override {
    int failures = 0;
    for (const auto& [system, config, ancestors] : load_each_config(config_, assignments_)) {
      if (!system.empty()) write_stdout(fmt::format("\n{}:\n", system));
      failures += count_failures(config);
    }
    if (failures > 0) {
      throw std::runtime_error(fmt::format("{} of the contract's checks failed", failures));
    }
  }

 private:
  /// Prints each finding.
  int count_failures(const RunConfig& config) const {
    require_memory(describe_model(*config.settings, start_runtime(runtime_)).parameters);

    constexpr std::array verdicts{"ok", "FAILED", "skipped"};
    int failures = 0;
    for (const Finding& finding : check_contract(*config.resolved.tree.find("model"))) {
      write_stdout(fmt::format("{:8} {:11} {}\n", verdicts[static_cast<size_t>(finding.verdict)],
                               finding.point, finding.detail));
      if (finding.verdict == Finding::Verdict::fail) ++failures;
    }
    return failures;
  }

  static void require_memory(int64_t parameters) {
    constexpr double bytes_each = 32;  // Two copies in double and one in float32, and gradients.
    const double need = bytes_each * static_cast<double>(parameters);
    if (need <= available_memory()) return;
    throw InputError(
        fmt::format("checking this model takes {:.1f} GB, over the {:.1f} GB of memory here; "
                    "check a smaller one with --set",
                    need / 1e9, available_memory() / 1e9));
  }

  std::string config_;
  std::vector<std::string> assignments_;
  RuntimeOptions runtime_{.device = "cpu"};
};

const bool check_added = add_command<CheckCommand>(
    "check", "Test a config's attention against the contract that every variant must keep");

}  // namespace
}  // namespace attnlab::app
