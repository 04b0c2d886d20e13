#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/json_text.h>
#include <attnlab/base/log.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/metrics/significance.h>
#include <attnlab/report/results_files.h>
#include <attnlab/report/table.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "command.h"
#include "scoring.h"

namespace attnlab::app {
namespace {

/// With fewer, the test's normal approximation is poor.
constexpr size_t sentences_for_a_sound_test = 100;

struct ComparedSystem {
  std::string name;
  std::vector<std::string> files;
  std::vector<std::vector<std::string>> outputs;  ///< [files][sentences]
};

/// Everything that one metric says. The baseline has no difference.
struct MetricFindings {
  std::vector<std::vector<double>> scores;             ///< [systems][runs]
  std::vector<metrics::TestedDifference> differences;  ///< [systems - 1]
};

ComparedSystem parse_system_flag(const std::string& text) {
  const Location flag{"--system " + text};
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InputError(flag, "expected NAME=FILE, or NAME=FILE,FILE,... with a file for each seed");
  }
  ComparedSystem system;
  system.name = text.substr(0, equals);
  for (size_t start = equals + 1; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    if (end == start) throw InputError(flag, "a file's name is missing");
    system.files.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return system;
}

std::vector<ComparedSystem> parse_system_flags(const std::vector<std::string>& texts) {
  std::vector<ComparedSystem> systems;
  for (const std::string& text : texts) {
    ComparedSystem system = parse_system_flag(text);
    if (std::ranges::find(systems, system.name, &ComparedSystem::name) != systems.end()) {
      throw InputError(fmt::format(
          R"(two systems are named "{0}"; give one system's seeds as --system {0}=FILE,FILE)",
          system.name));
    }
    systems.push_back(std::move(system));
  }
  if (systems.size() < 2) throw InputError("give --system at least twice, the baseline first");
  return systems;
}

/// Copies would pass for seeds that agree exactly. But separate runs can write the same, above all
/// if they make no mistake.
void refuse_copies(const ComparedSystem& system, const Scoring& scoring) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError({"--system " + system.name},
                     cause + "; each file must be from a run with its own seed");
  };
  for (auto file = system.files.begin(); file != system.files.end(); ++file) {
    for (auto other = system.files.begin(); other != file; ++other) {
      std::error_code absent;
      if (std::filesystem::equivalent(*file, *other, absent))
        refuse(fmt::format("{} and {} are one file", *other, *file));
    }
  }
  const auto& outputs = system.outputs;
  if (outputs.size() > 1 && std::ranges::count(outputs, outputs.front()) == std::ssize(outputs) &&
      metrics::make_metric("exact")->corpus_score(outputs.front(), scoring.references()) < 100)
    refuse("its files all have the same text, mistakes included");
}

void read_outputs(std::vector<ComparedSystem>& systems, Scoring& scoring) {
  std::vector<std::string> paths;
  for (const ComparedSystem& system : systems) {
    paths.insert(paths.end(), system.files.begin(), system.files.end());
  }
  Scoring::Files outputs = scoring.load(paths);
  auto lines = outputs.begin();
  for (ComparedSystem& system : systems) {
    for (size_t file = 0; file < system.files.size(); ++file)
      system.outputs.push_back(std::move(*lines++));
    refuse_copies(system, scoring);
    for (size_t file = 0; file < system.files.size(); ++file) {
      const auto twin = static_cast<size_t>(
          std::ranges::find(system.outputs, system.outputs[file]) - system.outputs.begin());
      if (twin == file) continue;
      log::warn(
          "{} is the same as {}; unless they are separate runs, the seeds vary more than shown",
          system.files[file], system.files[twin]);
    }
  }
}

MetricFindings compare_with_first(const std::vector<ComparedSystem>& systems,
                                  const metrics::Metric& metric, const Scoring& scoring) {
  MetricFindings findings;
  std::vector<metrics::Runs> runs(systems.size());
  std::vector<metrics::Comparison> comparisons;
  for (size_t index = 0; index < systems.size(); ++index) {
    for (const std::vector<std::string>& output : systems[index].outputs) {
      runs[index].push_back(metric.statistics(output, scoring.references()));
    }
    findings.scores.push_back(metrics::run_scores(metric, runs[index]));
    if (index > 0) comparisons.push_back({.system = index, .baseline = 0});
  }
  findings.differences = metrics::compare_systems(metric, runs, comparisons);
  return findings;
}

nlohmann::ordered_json findings_json(const MetricFindings& findings, size_t system) {
  nlohmann::ordered_json entry{{"scores", findings.scores[system]}};
  entry.update(report::score_json(metrics::spread_of(findings.scores[system]),
                                  system == 0 ? nullptr : &findings.differences[system - 1]));
  return entry;
}

std::string findings_table(const MetricFindings& findings, const std::string& metric_name,
                           const std::vector<ComparedSystem>& systems) {
  report::Table table;
  table.columns = {{"system", false}, {"runs"},         {metric_name}, {"sd"},
                   {"delta"},         {"95% interval"}, {"p"},         {"p (Holm)"}};
  for (size_t index = 0; index < systems.size(); ++index) {
    const metrics::Spread spread = metrics::spread_of(findings.scores[index]);
    std::vector<std::string> row = {
        systems[index].name, std::to_string(systems[index].files.size()),
        fmt::format("{:.2f}", spread.mean),
        spread.deviation ? fmt::format("{:.2f}", *spread.deviation) : report::no_value};
    if (index > 0) {
      const metrics::TestedDifference& found = findings.differences[index - 1];
      row.insert(row.end(),
                 {fmt::format("{:+.2f}", found.delta), report::interval_cell(found.low, found.high),
                  report::p_cell(found.p), report::p_cell(found.p_adjusted)});
    }
    row.resize(table.columns.size());
    table.rows.push_back(std::move(row));
  }
  return report::to_text(table);
}

class CompareCommand : public Command {
 public:
  void declare(CLI::App& flags) override {
    flags
        .add_option("--system", system_flags_,
                    "A system's outputs, one file for each seed. The first is the baseline")
        ->required()
        ->allow_extra_args(false)
        ->type_name("NAME=FILE[,FILE...]");
    scoring_.declare(flags);
    flags.add_flag("--json", json_, "Print JSON, with unrounded numbers");
  }

  void run() override {
    const std::vector<ComparedSystem> systems = read_systems();
    nlohmann::ordered_json result;
    for (const ComparedSystem& system : systems) {
      result["systems"].push_back({{"name", system.name}});
    }
    std::string text;
    std::string method;
    for (const auto& [key, metric] : scoring_.choices()) {
      const MetricFindings findings = compare_with_first(systems, *metric, scoring_);
      for (size_t index = 0; index < systems.size(); ++index) {
        result["systems"][index][key] = findings_json(findings, index);
      }
      const std::string signature = metric->signature(scoring_.references());
      result["signatures"][key] = signature;
      text += fmt::format("{}{}{}\n\n", findings_table(findings, metric->name(), systems),
                          metric->lower_is_better() ? "Lower is better.\n" : "", signature);
      method = metrics::describe_test(findings.differences);
    }
    result["test"] = method;
    write_stdout((json_ ? json_text(result, 2) : text + method) + "\n");
  }

 private:
  std::vector<ComparedSystem> read_systems() {
    std::vector<ComparedSystem> systems = parse_system_flags(system_flags_);
    read_outputs(systems, scoring_);
    const size_t sentences = scoring_.scored_sentences();
    if (sentences < 2) throw InputError("comparing systems needs at least two test sentences");
    if (sentences < sentences_for_a_sound_test) {
      log::warn("the test set has fewer than {} sentences, so intervals and p-values are rough",
                sentences_for_a_sound_test);
    }
    return systems;
  }

  Scoring scoring_;
  std::vector<std::string> system_flags_;
  bool json_ = false;
};

const bool compare_added = add_command<CompareCommand>(
    "compare", "Test whether systems differ, over seeds and test sentences");

}  // namespace
}  // namespace attnlab::app
