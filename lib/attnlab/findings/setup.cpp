#include <attnlab/base/counted.h>
#include <attnlab/findings/data_kinds.h>
#include <attnlab/findings/findings.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace attnlab::findings {
namespace {

/// A run's settings as plain words.
class Words {
 public:
  Words(const System& system, const Run& run) : system_(system), run_(run) {}

  /// Empty if the key is unset.
  std::string operator[](const std::string& key) const {
    std::string value = setting_of(system_, run_, key);
    std::erase(value, '"');
    return value.ends_with(".0") ? value.substr(0, value.size() - 2) : value;
  }

  /// Of the first key that is set.
  std::string any(std::initializer_list<const char*> keys) const {
    for (const char* key : keys) {
      if (std::string value = (*this)[key]; !value.empty()) return value;
    }
    return {};
  }

 private:
  const System& system_;
  const Run& run_;
};

std::string corpus_of(const Words& words) {
  if (!words["data.task"].empty()) return fmt::format("the generated task {}", words["data.task"]);
  if (!words["data.source"].empty()) {
    return fmt::format("{} ({} to {})", words["data.corpus"], words["data.source"],
                       words["data.target"]);
  }
  if (!words["data.language"].empty())
    return fmt::format("{} ({})", words["data.corpus"], words["data.language"]);
  if (!words["data.corpus"].empty()) return words["data.corpus"];
  const std::filesystem::path file =
      words.any({"data.train.source", "data.train.file", "data.train.tsv", "data.train.text"});
  return file.empty() ? "several files" : file.filename().string();
}

std::string in_windows(int64_t tokens) { return ", in windows of " + counted(tokens, "token"); }

std::string data_of(const Results& results, const System& system) {
  std::vector<std::string> parts;
  std::set<std::string> datasets;
  for (const Run& run : system.runs) {
    if (!datasets.insert(run.dataset).second) continue;
    const std::string unit = units_of(system, run).stored;
    std::vector<std::string> sets;
    for (const std::string& set : results.sets) {
      const auto text = results.texts.find(run.text_hash(set));
      if (text == results.texts.end()) continue;
      const LossByPosition& positions = run.on(set)->by_position;
      sets.push_back(
          fmt::format("{} ({}{})", set, counted(text->second.sources.size(), unit),
                      positions.empty() ? "" : in_windows(std::llround(positions.back()[0]))));
    }
    const int64_t pairs = run.result.pairs.trained;
    std::string corpus = corpus_of({system, run});
    if (const int64_t context = training_context(system, run); context > 0) {
      corpus += fmt::format(" (running text{})", in_windows(context));
    } else if (pairs > 0) {
      corpus = fmt::format("{} of {}", counted(pairs, unit), corpus);
    }
    std::vector<std::string> clauses;
    if (run.result.updates > 0) clauses.push_back("trained on " + corpus);
    if (!sets.empty()) clauses.push_back("scored on " + listed(sets));
    parts.push_back(listed(clauses));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string model_of(const Words& words) {
  const std::string encoder = words.any({"model.encoder_layers", "model.layers"});
  const std::string decoder = words.any({"model.decoder_layers", "model.layers"});
  if (words["model.type"] == "decoder") {
    return fmt::format("built as a decoder-only Transformer of {} layer{} and width {}", decoder,
                       decoder == "1" ? "" : "s", words["model.d_model"]);
  }
  if (words["model.type"] != "rnn") {
    return fmt::format("built as a Transformer of {} + {} layers and width {}", encoder, decoder,
                       words["model.d_model"]);
  }
  return fmt::format("built as a recurrent encoder-decoder ({}) of {} + {} layers and width {}",
                     words["model.cell"], encoder, decoder, words["model.d_hidden"]);
}

std::string recipe_of(const System& system, const Words& words) {
  const std::string start =
      words["train.init_from"].empty() ? "" : " from a trained model's weights";
  if (words["train.steps"] == "0")
    return start.empty() ? "left untrained" : "given a trained model's weights, and no updates";
  const bool in_epochs = !words["train.epochs"].empty();
  const std::string count = words[in_epochs ? "train.epochs" : "train.steps"];
  const std::string length =
      fmt::format("{} {}{}", count, in_epochs ? "epoch" : "update", count == "1" ? "" : "s");
  const bool has_limit = !system.defaults.contains("train.steps");
  const std::string how_long = words["train.patience"].empty() ? "for " + length
                               : has_limit
                                   ? fmt::format("until dev stopped improving, or for {}", length)
                                   : "until dev stopped improving";
  const bool is_running = training_context(system, system.runs.front()) > 0;
  const Units units = units_of(system, system.runs.front());
  const std::string batch =
      words["train.batch_tokens"].empty()
          ? fmt::format("{} {}s", words["train.batch_sentences"],
                        is_running ? units.decoded : units.stored)
          : words["train.batch_tokens"] + (is_running ? " tokens" : " target tokens");
  const std::string average = words["train.running_average"];
  return fmt::format(
      "trained{} by {} under the schedule {}, in batches of {}{}, {}", start,
      words["train.optimizer.type"], words["train.schedule.type"], batch,
      average.empty() || average == "0" ? "" : ", with a running average of the weights", how_long);
}

}  // namespace

std::vector<std::string> setup_of(const Results& results) {
  std::vector<std::string> sentences;
  const auto say = [&](const std::function<std::string(const System&, const Words&)>& predicate) {
    const auto if_known = [&](const System& system) {
      const bool is_known = !system.runs.empty() && system.settings.contains("model.type");
      return is_known ? predicate(system, {system, system.runs.front()}) : "";
    };
    std::ranges::move(say_of_systems(results, if_known), std::back_inserter(sentences));
  };
  say([](const System&, const Words& words) { return model_of(words); });
  say([&](const System& system, const Words&) { return data_of(results, system); });
  say(recipe_of);
  return sentences;
}

}  // namespace attnlab::findings
