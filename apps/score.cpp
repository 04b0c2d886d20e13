#include <attnlab/base/files.h>
#include <attnlab/metrics/alignment.h>
#include <attnlab/metrics/bleu.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "command.h"
#include "scoring.h"

namespace attnlab::app {
namespace {

/// Adds what a BLEU score is made of to `entry`, and returns it as text.
std::string explain_bleu(std::span<const double> totals, nlohmann::ordered_json& entry) {
  using metrics::Bleu;
  const Bleu::Parts parts = Bleu::parts(totals);
  const auto length = static_cast<int64_t>(totals[Bleu::Column::hypothesis_length]);
  const auto wanted = static_cast<int64_t>(totals[Bleu::Column::reference_length]);
  entry["precisions"] = parts.precisions;
  entry["brevity_penalty"] = parts.brevity_penalty;
  entry["hypothesis_length"] = length;
  entry["reference_length"] = wanted;
  return fmt::format("{:15}precisions {:.1f}, brevity penalty {:.3f}, {} words against {}\n", "",
                     fmt::join(parts.precisions, "/"), parts.brevity_penalty, length, wanted);
}

std::string explain_aer(std::span<const double> totals, nlohmann::ordered_json& entry) {
  using Column = metrics::Aer::Column;
  const double precision =
      100 * totals[Column::found_possible] / std::max(totals[Column::found], 1.0);
  const double recall = 100 * totals[Column::found_sure] / std::max(totals[Column::sure], 1.0);
  entry["precision"] = precision;
  entry["recall"] = recall;
  return fmt::format("{:15}precision {:.1f}, recall {:.1f}\n", "", precision, recall);
}

class ScoreCommand : public Command {
 public:
  void declare(CLI::App& flags) override {
    flags.add_option("-i,--input", input_, "The translation to score (default: stdin)")
        ->type_name("FILE");
    scoring_.declare(flags);
    flags.add_flag("--json", json_, "Print JSON, with unrounded scores");
  }

  void run() override {
    const std::vector<std::string> output = scoring_.load({input_}).front();
    nlohmann::ordered_json result;
    std::string text;
    for (const auto& [key, metric] : scoring_.choices()) {
      const std::vector<double> totals = metric->statistics(output, scoring_.references()).totals();
      const double score = metric->score(totals);
      const std::string signature = metric->signature(scoring_.references(), {&output, 1});
      result[key] = {{"score", score}, {"signature", signature}};
      text += fmt::format("{:6} {:6.2f}  {}\n", metric->name(), score, signature);
      if (key == "bleu") text += explain_bleu(totals, result[key]);
      if (key == "aer") text += explain_aer(totals, result[key]);
    }
    write_stdout(json_ ? result.dump(2) + "\n" : text);
  }

 private:
  Scoring scoring_;
  std::string input_ = "-";
  bool json_ = false;
};

const bool score_added =
    add_command<ScoreCommand>("score", "Score an output with BLEU, chrF, TER and other metrics");

}  // namespace
}  // namespace attnlab::app
