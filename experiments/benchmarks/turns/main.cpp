// Usage: benchmark_turns train|translate ROUNDS THREADS PRECISION [PLUGIN.so]... CONFIG...
//
// The configs' models take turns in one process, an update or a translation of the dev set each,
// so that a slow spell of the machine falls on all alike. Each round prints a JSON list of their
// target tokens or sentences a second. They share the first one's data.
#include <attnlab/base/stopwatch.h>
#include <attnlab/corpus/training_pairs.h>
#include <attnlab/ops/mode.h>
#include <attnlab/run/building.h>
#include <attnlab/run/inputs.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/updater.h>
#include <attnlab/translate/translator.h>
#include <fmt/ranges.h>

#include <functional>

namespace {

using namespace attnlab;

/// Does one turn's work, and returns its amount.
using Work = std::function<double(int64_t round)>;

void take_turns(const std::vector<Work>& contenders, int64_t rounds) {
  for (int64_t round = 1; round <= rounds; ++round) {
    std::vector<double> speeds;
    for (const Work& work : contenders) {
      const Stopwatch stopwatch;
      const double amount = work(round);
      speeds.push_back(amount / stopwatch.seconds());
    }
    fmt::println("{}", speeds);
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  const Runtime runtime = start_runtime(
      {.threads = std::stoi(words.at(2)),
       .device = "cpu",
       .precision = words.at(3) == "bf16" ? PrecisionChoice::bf16 : PrecisionChoice::fp32});
  const ops::ModeGuard mode(runtime.mode());
  std::vector<RunConfig> configs;
  for (const std::string& file : std::span(words).subspan(4)) {
    if (file.ends_with(".so")) {
      load_plugin(file);
    } else {
      configs.push_back(load_run_config(file));
    }
  }

  const Settings& first = *configs.at(0).settings;
  const auto texts = InputReader(/*dev_only=*/true).read(configs[0]).texts;
  const auto vocabularies = corpus::cached_vocabularies(first.vocab, texts->train);
  const corpus::EncodedCorpus pairs =
      corpus::encode_training(texts->train, vocabularies, longest_in_training(first),
                              runtime.threads)
          .corpus;
  const corpus::Batch batch = corpus::plan_epoch(pairs, first.train.batch, 1, 0).at(0);

  std::vector<Work> contenders;
  for (const RunConfig& config : configs) {
    const Settings& settings = *config.settings;
    const RunModel run = new_run_model(settings, vocabularies, runtime);
    if (words[0] == "translate") {
      contenders.emplace_back([run, &texts](int64_t /*round*/) {
        return Translator(run).best(texts->sets.at("dev").sources, {}).size();
      });
      continue;
    }
    const auto updater = std::make_shared<Updater>(*run.model, pairs, settings.train);
    contenders.emplace_back([run, updater, &batch, &settings](int64_t round) {
      return updater->run(batch, round, settings.train.optimizer.rate).target_tokens;
    });
  }
  take_turns(contenders, std::stoll(words[1]));
}
