#include <attnlab/base/files.h>
#include <attnlab/findings/archive.h>
#include <attnlab/report/results_table.h>
#include <attnlab/study/study.h>

#include <optional>

#include "command.h"
#include "common_flags.h"

namespace attnlab::app {
namespace {

class ReportCommand final : public Command {
 public:
  void declare(CLI::App& flags) override {
    flags.add_option("study", folder_, "A study's folder")->required()->type_name("STUDY_DIR");
    flags
        .add_option("--baseline", baseline_, "Compare every system with this one, not as declared")
        ->type_name("NAME");
    add_runtime_flags(flags, runtime_);
  }

  void run() override {
    findings::StudyState state = findings::archived_state(folder_);
    if (baseline_) state.set_baseline(*baseline_);
    const findings::Results results =
        report_study(std::move(state), folder_, start_runtime(runtime_));
    write_stdout(report::to_text(report::results_table(results)));
  }

 private:
  std::string folder_;
  std::optional<std::string> baseline_;
  RuntimeOptions runtime_;
};

const bool report_added = add_command<ReportCommand>(
    "report", "Rebuild a study's tables, figures and page from the runs that are finished");

}  // namespace
}  // namespace attnlab::app
