#include <attnlab/base/log.h>
#include <attnlab/train/trainer.h>
#include <attnlab/train/updater.h>
#include <support/files.h>
#include <train/fixture.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Trains a toy model in one folder, as often as asked. An epoch is 7 updates.
struct ToyTraining {
  std::string model = toy_transformer;
  std::vector<Validation> script{};  ///< What the validations report; the true loss if empty.
  int interrupt_at_validation = 0;
  int fail_at_validation = 0;
  TempFolder folder{};
  int validations = 0;
  TrainingState state{};

  /// Returns the final weights, as saved.
  NamedTensors train(const std::string& keys) {
    log::set_quiet(true);
    const log::FileSink sink(folder / "log");
    const corpus::EncodedCorpus pairs = toy_corpus({3, 9, 4, 6, 2, 8, 5, 7, 3, 9, 4, 6, 2, 8});
    const TrainSettings settings = train_settings("{batch_sentences: 2, " + keys + "}", model);
    const auto trained = make_model(toy_model_settings(model), toy_vocabulary, settings.seed);
    const auto validate = [&]() -> Validation {
      if (++validations == interrupt_at_validation) std::raise(SIGTERM);
      if (validations == fail_at_validation) throw std::bad_alloc();
      if (!script.empty()) return script.at(validations - 1);
      const at::NoGradGuard no_grad;
      trained->eval();
      const Batch dev = gather_batch(toy_corpus({5, 5, 11}), corpus::Batch{1, 2}, at::kCPU);
      return {.loss = -trained->loss(dev).gold_log.mean().item<double>()};
    };
    state =
        train_model(*trained, pairs,
                    {settings, {folder / "saved", folder / "metrics", folder / "model"}, validate});
    CHECK(weight_distance(named_weights(*trained), saved()) == 0);
    return saved();
  }

  NamedTensors saved() const { return load_safetensors(folder / "model").tensors; }

  /// The rows of the metrics, without their timings.
  std::vector<nlohmann::json> rows() const {
    std::vector<nlohmann::json> result;
    std::istringstream lines(folder.read("metrics"));
    for (std::string line; std::getline(lines, line);) {
      nlohmann::json& row = result.emplace_back(nlohmann::json::parse(line));
      REQUIRE(row.erase("train_seconds") + row.erase("tokens_per_second") == 2);
    }
    return result;
  }

  std::vector<double> column(const std::string& name) const {
    std::vector<double> values;
    for (const nlohmann::json& row : rows()) values.push_back(row.at(name));
    return values;
  }
};

const std::string brisk = "optimizer: {lr: 0.02}, schedule: {type: inverse_sqrt, warmup: 3}, ";

NamedTensors weights_after(int updates) {
  return ToyTraining().train(brisk + fmt::format("steps: {}, final: last", updates));
}

TEST_CASE("a resumed run ends as an uninterrupted one", "[trainer]") {
  const std::string model = GENERATE(toy_transformer, toy_rnn);
  const std::string keys =
      GENERATE(std::string("schedule: {warmup: 20}, final: best"),
               brisk + "final: average, average_last: 6", brisk + "running_average: 0.2",
               std::string("optimizer: {type: muon}, schedule: {warmup: 20}, final: last"),
               std::string("optimizer: {type: adadelta}, schedule: {type: step}, final: last"),
               std::string("optimizer: {lr: 0.2}, schedule: {type: plateau, patience: 1}")) +
      ", validate_every: 3, checkpoint_every: 5, log_every: 1, steps: ";
  CAPTURE(model, keys);
  ToyTraining whole{model};
  ToyTraining split{model};
  const NamedTensors expected = whole.train(keys + "40");
  split.train(keys + "17");
  if (keys.find("plateau") != std::string::npos) REQUIRE(split.column("lr").back() < 0.2);
  CHECK(weight_distance(expected, split.train(keys + "40")) == 0);
  CHECK(split.rows() == whole.rows());
  CHECK(split.state.validations_since_best == whole.state.validations_since_best);
  CHECK(split.validations == whole.validations + 1);
}

TEST_CASE("a running average weighs later updates more, and leaves training alone", "[trainer]") {
  // At an age of a third, update s has the share s / (1 + 2 + 3).
  NamedTensors expected = weights_after(1);
  const NamedTensors second = weights_after(2);
  const NamedTensors third = weights_after(3);
  for (auto& [name, mean] : expected) mean = (mean + 2 * second.at(name) + 3 * third.at(name)) / 6;
  ToyTraining averaged;
  const NamedTensors found = averaged.train(
      brisk + "steps: 3, final: last, validate_every: 1, running_average: 0.3333333333");
  CHECK(weight_distance(expected, found) < 1e-6);
  CHECK(weight_distance(third, found) > 1e-3);
}

TEST_CASE("gains under min_gain make new bests, but do not renew the patience", "[trainer]") {
  const auto updates = [](const std::string& keys) {
    ToyTraining run{.script = {{2.0}, {1.9}, {1.7}, {1.69}, {1.68}, {1.2}, {1.1}}};
    run.train(brisk + "steps: 7, validate_every: 1, patience: 2" + keys);
    return std::pair(run.state.update, run.state.best_update);
  };
  CHECK(updates("") == std::pair<int64_t, int64_t>(7, 7));
  CHECK(updates(", min_gain: 0.1") == std::pair<int64_t, int64_t>(5, 5));
}

TEST_CASE("a first update under Muon differs from AdamW's only in hidden matrices", "[trainer]") {
  const auto after = [](const std::string& type) {
    return ToyTraining().train(fmt::format(
        "optimizer: {{type: {}, lr: 0.02}}, schedule: {{type: constant}}, steps: 1", type));
  };
  const NamedTensors muon = after("muon");
  const NamedTensors adamw = after("adamw");
  const auto distance = [&](const std::string& name) {
    return weight_distance({{name, muon.at(name)}}, adamw);
  };
  CHECK(distance("encoder.0.feed_forward.expand.weight") > 0.01);
  CHECK(distance("encoder.0.feed_forward.expand.bias") == 0);
  CHECK(distance("target_embedding.weight") == 0);
}

TEST_CASE("the seed decides the weights, and validating more often does not", "[trainer]") {
  const std::string keys = brisk + "steps: 9, final: last";
  CHECK(weight_distance(weights_after(9), ToyTraining().train(keys + ", validate_every: 2")) == 0);
  CHECK(weight_distance(weights_after(9), ToyTraining().train(keys + ", seed: 2")) > 0.01);
}

TEST_CASE("a checkpoint that cannot be read is not taken for a damaged one", "[trainer]") {
  ToyTraining training;
  training.train(brisk + "steps: 4");
  const std::filesystem::path checkpoint = training.folder / "saved/update-0000004.safetensors";
  std::filesystem::remove(checkpoint);
  std::filesystem::create_symlink(training.folder / "unmounted", checkpoint);
  CHECK_THROWS_WITH(training.train(brisk + "steps: 8"), ContainsSubstring("cannot read"));
  CHECK(std::filesystem::is_symlink(checkpoint));
}

TEST_CASE("patience that runs out only at the last update is no early stop", "[trainer]") {
  const TrainingState state{.update = 6, .validations_since_best = 2, .recent = {}};
  CHECK_FALSE(stops_early(train_settings("{steps: 6, patience: 2}"), state));
  CHECK(stops_early(train_settings("{steps: 7, patience: 2}"), state));
}

TEST_CASE("a signal saves and stops, and the run then ends as if undisturbed", "[trainer]") {
  const std::string keys =
      brisk + "steps: 12, validate_every: 3, checkpoint_every: 4, final: average, average_last: 3";
  ToyTraining disturbed{.interrupt_at_validation = 3};
  CHECK_THROWS_WITH(disturbed.train(keys), ContainsSubstring("interrupted after update 9"));
  CHECK(weight_distance(ToyTraining().train(keys), disturbed.train(keys)) == 0);
  CHECK(disturbed.validations == 4);
}

TEST_CASE("a checkpoint is saved before its validation, which a resumed run makes", "[trainer]") {
  const std::string keys = brisk + "steps: 12, checkpoint_every: 4";
  const int validation = GENERATE(1, 2, 3);
  ToyTraining calm;
  ToyTraining failed{.fail_at_validation = validation};
  CHECK_THROWS_AS(failed.train(keys), std::bad_alloc);
  CHECK(weight_distance(calm.train(keys), failed.train(keys)) == 0);
  CHECK_THAT(failed.folder.read("log"),
             ContainsSubstring(fmt::format("resuming after update {}", 4 * validation)));
  CHECK(failed.rows() == calm.rows());
}

TEST_CASE("a damaged checkpoint is named, and the one before it is used", "[trainer]") {
  const std::string keys = brisk + "final: last, checkpoint_every: 4, log_every: 2, steps: ";
  ToyTraining training;
  training.train(keys + "12");
  const std::string newest = "saved/update-0000012.safetensors";
  std::string bytes = training.folder.read(newest);
  if (GENERATE(true, false)) {
    bytes[bytes.size() / 2] ^= 1;
  } else {
    bytes.pop_back();
  }
  training.folder.write(newest, bytes);
  CHECK(weight_distance(weights_after(14), training.train(keys + "14")) == 0);
  CHECK_THAT(training.folder.read("log"),
             ContainsSubstring("update-0000012.safetensors: damaged") &&
                 ContainsSubstring("resuming after update 8"));
  CHECK(training.column("update") == std::vector<double>{2, 4, 6, 8, 10, 12, 14});
}

TEST_CASE("the average is of the last checkpoints, and older ones are pruned", "[trainer]") {
  ToyTraining training;
  const NamedTensors average =
      training.train(brisk + "steps: 14, checkpoint_every: 3, final: average, average_last: 3");
  NamedTensors expected = weights_after(9);
  const NamedTensors second = weights_after(12);
  const NamedTensors third = weights_after(14);
  for (auto& [name, sum] : expected) sum = (sum + second.at(name) + third.at(name)) / 3;
  CHECK(weight_distance(expected, average) < 1e-6);
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(training.folder / "saved")) == 3);
}

TEST_CASE("a tied matrix stays one tensor through updates, resuming and averaging", "[trainer]") {
  const auto tables_in = [](const NamedTensors& tensors) {
    return std::ranges::count_if(tensors, [](const auto& entry) {
      return entry.second.sizes() == at::IntArrayRef{toy_vocabulary.target, 16};
    });
  };
  ToyTraining run;
  const std::string keys = brisk + "final: average, average_last: 2, checkpoint_every: 2, steps: ";
  run.train(keys + "2");
  CHECK(tables_in(run.train(keys + "4")) == 1);
  // The weight, and Adam's two means of it.
  CHECK(tables_in(load_safetensors(run.folder / "saved/update-0000004.safetensors").tensors) == 3);

  const auto loaded = make_model(toy_model_settings(run.model), toy_vocabulary, 9);
  load_weights(*loaded, run.folder / "model");
  CHECK(std::ranges::count_if(run.saved(), [&](const auto& entry) {
          return entry.second.equal(loaded->output().weight);
        }) == 1);
}

TEST_CASE("patience stops a run, which keeps its best weights by loss or by a metric",
          "[trainer]") {
  const auto [criterion, best] =
      GENERATE(std::pair<std::string, int>("loss", 4), std::pair<std::string, int>("bleu", 6),
               std::pair<std::string, int>("wer", 4));
  ToyTraining training{.script = {{3, 0, 0}, {2, 0, 0}, {2.5, 0, 9}, {2.1, 0, 8}, {2.2, 0, 7}}};
  const NamedTensors weights = training.train(
      brisk + "steps: 99, validate_every: 2, patience: 2, validate_by: " + criterion);
  CHECK(training.state.update == best + 4);
  CHECK(weight_distance(weights_after(best), weights) == 0);
}

TEST_CASE("a plateau cuts the rate after each run of validations with no new best", "[trainer]") {
  ToyTraining training{.script = {{3}, {4}, {2}, {4}, {4}, {4}, {4}, {4}}};
  training.train(
      "steps: 8, validate_every: 1, optimizer: {lr: 0.04}, schedule: {type: plateau, patience: 2}");
  CHECK(training.column("lr") == std::vector{0.04, 0.04, 0.04, 0.04, 0.04, 0.02, 0.02, 0.01});
}

TEST_CASE("a run of 1.5 epochs ends with the batch that reaches them", "[trainer]") {
  ToyTraining training;
  training.train("epochs: 1.5, log_every: 7, optimizer: {lr: 0.011}, schedule: {type: linear}");
  CHECK(training.column("update") == std::vector<double>{7, 11});
  CHECK(training.column("target_tokens").front() == 76);
  CHECK(std::abs(training.column("lr").back() - 0.001) < 1e-12);
}

TEST_CASE("a huge rate stops with the update's number and spares the best model", "[trainer]") {
  ToyTraining training{GENERATE(toy_transformer, toy_rnn)};
  const NamedTensors good = training.train(brisk + "steps: 4");
  const std::string wild = "optimizer: {lr: 1e9}, schedule: {type: constant}, steps: ";
  CHECK_THROWS_WITH(training.train(wild + "9"), ContainsSubstring("diverged at update 6"));
  CHECK_THROWS_WITH(training.train(wild + "5"), ContainsSubstring("at update 5: the dev loss"));
  CHECK(weight_distance(good, training.saved()) == 0);
}

}  // namespace
}  // namespace attnlab::testing
