#include <attnlab/base/files.h>
#include <attnlab/base/json_text.h>
#include <attnlab/report/findings.h>
#include <attnlab/report/results_files.h>
#include <attnlab/report/results_table.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace attnlab::report {
namespace {

using Json = nlohmann::ordered_json;

Json metric_json(const System& system, const std::string& set, const MetricSlot& metric) {
  const auto tests = system.differences.find(set);
  return score_json(
      spread_over(system, set, metric.score).value(),
      tests == system.differences.end() ? nullptr : &(tests->second.*metric.difference));
}

Json system_json(const Results& results, const System& system) {
  Json runs = Json::array();
  Json scores = Json::object();
  for (const Run& run : system.runs) {
    runs.push_back({{"seed", run.seed}, {"dir", run.dir}});
    runs.back().update(Json::parse(run.record));
    for (const auto& set : run.sets) {
      for (const MetricSlot& metric : {bleu_slot, chrf_slot}) {
        scores[set.first][metric.key] = metric_json(system, set.first, metric);
      }
    }
  }
  Json incomplete = Json::array();
  for (const Gap& gap : system.gaps) {
    incomplete.push_back(
        {{"seed", gap.seed}, {"dir", gap.dir}, {"status", gap.status}, {"cause", gap.cause}});
  }
  Json flags = Json::object();
  for (const Flag& flag : flags_of(results, system)) flags[flag.kind->key] = flag.detail;
  return {
      {"name", system.name}, {"baseline", system.baseline.empty() ? Json() : Json(system.baseline)},
      {"scores", scores},    {"flags", flags},
      {"runs", runs},        {"incomplete", incomplete}};
}

/// Mean, deviation, difference, interval and both p-values.
void add_metric_cells(const System& system, const std::string& set, const MetricSlot& metric,
                      std::vector<std::string>& row) {
  const size_t whole = row.size() + 7;
  if (const auto spread = spread_over(system, set, metric.score)) {
    row.insert(row.end(), {number_cell(spread->mean), number_cell(spread->deviation)});
  }
  if (system.differences.contains(set)) {
    const metrics::Difference& found = system.differences.at(set).*metric.difference;
    for (const double value : {found.delta, found.low, found.high, found.p, found.p_adjusted}) {
      row.push_back(number_cell(value));
    }
  }
  row.resize(whole);
}

Table numbers_table(const Results& results) {
  Table table;
  table.columns = {{"system", false}, {"set", false},    {"baseline", false},
                   {"flags", false},  {"runs"},          {"parameters"},
                   {"updates"},       {"train_seconds"}, {"dev_perplexity"}};
  for (const MetricSlot& metric : {bleu_slot, chrf_slot}) {
    for (const char* part : {"", "_sd", "_delta", "_low", "_high", "_p", "_p_adjusted"}) {
      table.columns.push_back({std::string(metric.key) + part});
    }
  }
  for (const std::string& set : results.sets) {
    for (const System& system : results.systems) {
      std::vector<std::string> flags;
      for (const Flag& flag : flags_of(results, system)) flags.emplace_back(flag.kind->key);
      const auto mean = [&](auto measure) {
        const auto spread = spread_over(system, measure);
        return spread ? number_cell(spread->mean) : "";
      };
      std::vector<std::string> row = {system.name,
                                      set,
                                      system.baseline,
                                      fmt::format("{}", fmt::join(flags, " ")),
                                      std::to_string(system.runs.size()),
                                      mean(&Run::parameters),
                                      mean(&Run::updates),
                                      mean(&Run::train_seconds),
                                      mean(&Run::dev_perplexity)};
      add_metric_cells(system, set, bleu_slot, row);
      add_metric_cells(system, set, chrf_slot, row);
      table.rows.push_back(std::move(row));
    }
  }
  return table;
}

}  // namespace

Json score_json(const metrics::Spread& spread, const metrics::Difference* difference) {
  Json entry{{"mean", spread.mean}};
  for (const char* key : {"sd", "delta", "interval", "p", "p_adjusted"}) entry[key] = nullptr;
  if (spread.deviation) entry["sd"] = *spread.deviation;
  if (difference == nullptr) return entry;
  entry.update({{"delta", difference->delta},
                {"interval", {difference->low, difference->high}},
                {"p", difference->p},
                {"p_adjusted", difference->p_adjusted}});
  return entry;
}

std::string to_json(const Results& results) {
  Json systems = Json::array();
  for (const System& system : results.systems) systems.push_back(system_json(results, system));
  const std::string test = describe_tests(results);
  const Json whole{
      {"systems", systems}, {"test", test.empty() ? Json() : Json(test)}, {"notes", results.notes}};
  return json_text(whole, 2) + '\n';
}

std::map<std::string, std::string> results_files(const Results& results) {
  std::string latex = "% Needs \\usepackage{booktabs,graphicx}.\n";
  for (const std::string& set : results.sets) {
    latex += to_latex(set_table(results, set, Detail::paper), "Results on " + set + ".");
  }
  return {{"results.json", to_json(results)},
          {"results.md", to_markdown(results_table(results))},
          {"results.csv", to_csv(numbers_table(results))},
          {"results.tex", latex}};
}

void save_results(const Results& results, const std::filesystem::path& folder) {
  for (const auto& [name, text] : results_files(results)) write_file(folder / name, text);
}

}  // namespace attnlab::report
