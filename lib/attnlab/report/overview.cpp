#include <attnlab/findings/comparisons.h>
#include <attnlab/findings/findings.h>
#include <attnlab/findings/flags.h>
#include <attnlab/findings/lengths.h>
#include <attnlab/findings/trends.h>
#include <attnlab/report/overview.h>
#include <attnlab/report/results_table.h>
#include <attnlab/report/text.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::report {
namespace {

std::set<std::string> baselines_of(const Results& results) {
  std::set<std::string> names;
  for (const System& system : results.systems) names.insert(system.baseline);
  names.erase("");
  return names;
}

/// Whether every set has the same name within its data set, which a heading then need not repeat.
bool share_a_name(const Results& results) {
  return !results.datasets.empty() && std::ranges::all_of(results.sets, [&](const auto& set) {
    return results.local_name(set) == results.local_name(results.sets.front());
  });
}

std::string caption_of(const Results& results) {
  std::string caption = metric_title(results.lead());
  if (share_a_name(results)) caption += " on " + results.local_name(results.sets.front());
  caption = with_direction(caption, results.lead());
  const bool has_seeds = std::ranges::any_of(results.systems, [&](const System& system) {
    const auto is_scored = [&](const Run& run) { return run.on(results.sets.front()) != nullptr; };
    return std::ranges::count_if(system.runs, is_scored) > 1;
  });
  caption += has_seeds ? ", mean ± standard deviation over seeds." : " of single runs.";
  if (results.systems.size() > 1) caption += " Bold: the best.";
  if (describe_tests(results).empty()) return caption;
  const std::set<std::string> baselines = baselines_of(results);
  return caption + fmt::format(" * better and † worse than {} (p < 0.05 over {}, Holm-corrected).",
                               baselines.size() == 1 ? *baselines.begin() : "its baseline",
                               has_seeds ? "seeds and sentences" : "sentences only");
}

Table::Style style_of(const Results& results, const System& system, const std::string& set) {
  using findings::Verdict;
  const Score* score = results.score(system, set);
  if (score == nullptr) return {};
  const Verdict verdict = verdict_of(results, system, set);
  const std::vector<double>& scores = score->values;
  return {.bold = score->is_best,
          .mark = verdict == Verdict::better  ? "*"
                  : verdict == Verdict::worse ? "†"
                                              : "",
          .detail = scores.size() > 1 ? fmt::format("{:.2f}", fmt::join(scores, ", ")) : ""};
}

/// Without flags or notes.
Table scores_table(const Results& results) {
  const bool names_baselines = baselines_of(results).size() > 1;
  Table table{{{"System", false}}, {}, {}};
  if (names_baselines) table.columns.push_back({"Baseline", false});
  table.columns.push_back({"Parameters"});
  for (const std::string& set : results.sets) {
    table.columns.push_back({share_a_name(results) ? results.dataset_of(set) : set});
  }
  for (const System& system : results.systems) {
    std::vector<std::string> row{system.name};
    if (names_baselines) row.push_back(system.baseline.empty() ? no_value : system.baseline);
    row.push_back(parameters_cell(results.runs_for(system, results.main_sets().front())));
    for (const std::string& set : results.sets) {
      table.styles[{table.rows.size(), row.size()}] = style_of(results, system, set);
      row.push_back(spread_cell(results.score(system, set)));
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace

Table overview_table(const Results& results) {
  Table table = scores_table(results);
  table.notes = flag_notes(results);
  if (!table.notes.empty()) {
    table.columns.push_back({"Flags", false});
    for (size_t index = 0; index < table.rows.size(); ++index) {
      table.rows[index].push_back(flag_letters(results, results.systems[index]));
    }
  }
  table.notes.insert(table.notes.begin(), caption_of(results));
  const auto has_detail = [](const auto& style) { return !style.second.detail.empty(); };
  if (std::ranges::any_of(table.styles, has_detail)) {
    table.notes.front() += " Under each mean are its seeds' scores.";
  }
  table.notes.insert(table.notes.end(), results.notes.begin(), results.notes.end());
  return table;
}

Table tuning_table(const Results& results) {
  std::set<std::string> keys;
  for (const System& system : results.systems) {
    for (const findings::TrialResult& trial : system.tuning.trials) {
      for (const auto& value : trial.values) keys.insert(value.first);
    }
  }
  Table table{{{"System", false}, {"Trials"}, {"Diverged"}}, {}, {}};
  for (const std::string& key : keys) table.columns.push_back({key});
  table.columns.push_back({"Its dev score"});
  for (const System& system : results.systems) {
    const findings::Tuning& tuning = system.tuning;
    if (tuning.trials.empty()) continue;
    const auto diverged =
        std::ranges::count(tuning.trials, "diverged", &findings::TrialResult::status);
    std::vector<std::string> row{system.name, std::to_string(tuning.trials.size()),
                                 std::to_string(diverged)};
    for (const std::string& key : keys) {
      if (std::ranges::count(tuning.edges, key) > 0) {
        table.styles[{table.rows.size(), row.size()}].mark = "E";
        table.notes = {"E: no trial lay beyond this value, so a wider range may do better."};
      }
      row.push_back(tuning.winner.contains(key) ? tuning.winner.at(key) : no_value);
    }
    const auto winner =
        std::ranges::find(tuning.trials, tuning.winner, &findings::TrialResult::values);
    row.push_back(winner == tuning.trials.end() ? no_value : fmt::format("{:.2f}", winner->dev));
    table.rows.push_back(std::move(row));
  }
  return table;
}

Table trends_table(const Results& results, const std::string& set) {
  Table table;
  table.columns = {{"System", false}, {"Baseline", false}, {"Length of", false},
                   {"Slope of Δ"},    {"95% interval"},    {"p (Holm)"}};
  for (const System& system : results.systems) {
    const Score* score = results.score(system, set);
    if (score == nullptr) continue;
    for (const auto& [side, found] : score->trends) {
      table.rows.push_back({system.name, system.baseline, side, fmt::format("{:+.2f}", found.delta),
                            interval_cell(found.low, found.high), p_cell(found.p_adjusted)});
    }
  }
  table.notes = {fmt::format(
      "What the difference from the baseline, in {} on {}, gains when the figure's length grows by "
      "{}: a line through the groups of {} sentences or more, tested over seeds and sentences.",
      metric_title(results.lead()), set, findings::trend_length, findings::sentences_for_a_bucket)};
  return table;
}

std::map<std::string, std::string> paper_files(const Results& results) {
  const Table table = scores_table(results);
  return {{"tabular.tex", "% Needs \\usepackage{booktabs}.\n" + to_tabular(table) + "\n"},
          {"table.tex", "% Needs \\usepackage{booktabs,graphicx}.\n" +
                            to_latex(table, caption_of(results), "tab:results")},
          // Signatures have few places to break a line.
          {"method.tex",
           "\\begin{sloppypar}\n" + escape_latex(method_of(results)) + "\n\\end{sloppypar}\n"}};
}

}  // namespace attnlab::report
