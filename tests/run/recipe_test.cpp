#include <attnlab/setup/recipe.h>
#include <attnlab/setup/settings.h>
#include <fmt/format.h>
#include <run/toy_run.h>
#include <support/refusal.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing::recipe_tests {
namespace {

using Catch::Matchers::ContainsSubstring;

Settings settled(const ToyRun& run, const std::vector<std::string>& assignments = {}) {
  return *InputReader(/*dev_only=*/true).settle(run.config(assignments)).settings;
}

const std::string grammar = "data: {task: grammar, train_size: 1000, dev_size: 20}\n";

TEST_CASE("a larger corpus gets more pieces, larger batches and less decay", "[recipe]") {
  const ToyRun run(grammar + "model: {type: rnn}");
  const Settings small = settled(run);
  const Settings large = settled(run, {"data.train_size=16000"});
  CHECK(large.vocab.size > 3 * small.vocab.size);
  CHECK(large.train.batch.size == 4 * small.train.batch.size);
  CHECK(large.train.validate_every > 2 * small.train.validate_every);
  CHECK(large.train.optimizer.weight_decay < small.train.optimizer.weight_decay / 2);
  CHECK(small.train.patience.has_value());
  CHECK(small.train.running_average > 0);
}

TEST_CASE("a value that is given wins, and a set length gets no patience or decay", "[recipe]") {
  const ToyRun run(grammar + "model: " + small_transformer);
  const Settings given = settled(run, {"vocab.size=8000", "train.batch_sentences=7",
                                       "train.optimizer.type=adam", "train.schedule.warmup=4000"});
  CHECK(given.vocab.size == 8000);
  CHECK(given.train.batch.size == 7);
  CHECK(given.train.optimizer.weight_decay == 0);
  CHECK(given.train.schedule.warmup == 4000);

  CHECK(settled(run, {"train.optimizer.weight_decay=0.5"}).train.optimizer.has_adamw());
  CHECK(settled(run, {"train.final=best"}).train.running_average > 0);
  const Settings averaged = settled(run, {"train.final=average"});
  CHECK(averaged.train.checkpoint_every == averaged.train.validate_every);
  CHECK(settled(run, {"train.init_from=elsewhere"}).train.optimizer.rate <
        settled(run).train.optimizer.rate);

  const Settings brief = settled(run, {"train.steps=300"});
  CHECK(brief.train.steps == 300);
  CHECK(brief.train.schedule.warmup == 30);
  CHECK(brief.train.validate_every <= 60);
  CHECK_FALSE(brief.train.patience.has_value());
  CHECK(brief.train.optimizer.weight_decay == 0);
  CHECK_THAT(refusal([&] { settled(run, {"train.steps=300", "train.min_gain=0.1"}); }),
             ContainsSubstring("no effect without train.patience"));
}

TEST_CASE("a schedule that is named keeps its meaning", "[recipe]") {
  const ToyRun run(grammar + "model: " + small_transformer);
  const Settings noam = settled(run, {"train.steps=100000", "train.schedule.type=noam"});
  CHECK(noam.train.schedule.warmup == 4000);
  CHECK(noam.train.optimizer.rate == 1 / std::sqrt(32.0 * 4000));
  CHECK(noam.train.running_average == 0);
  CHECK(settled(run, {"train.steps=300", "train.schedule.type=noam"}).train.schedule.warmup == 30);
  const Settings linear = settled(run, {"train.schedule.type=linear"});
  CHECK(linear.train.steps < 5000);
  CHECK_FALSE(linear.train.patience.has_value());
}

struct WordList : ToyRun {
  WordList(const std::string& words, const std::string& sounds)
      : ToyRun(
            "data: {train: {source: s, target: t}, dev: {source: s, target: t}}\nmodel: {type: "
            "rnn}") {
    files.write("s", words);
    files.write("t", sounds);
  }
};

TEST_CASE("a list of words is read letter by letter", "[recipe]") {
  const WordList run("alma\nkutya\nablak\n", "ɒ l m ɒ\nk u c ɒ\nɒ b l ɒ k\n");
  CHECK(settled(run).vocab.type == corpus::VocabularyType::character);
  CHECK(settled(run).vocab.target_type == corpus::VocabularyType::bpe);
  CHECK_FALSE(settled(run).vocab.decompose);
  CHECK_FALSE(settled(run, {"vocab.type=char"}).vocab.joint);
  CHECK(settled(WordList("გამარჯობა\nსაქართველო\n", "ɡ a m\ns a k\n")).vocab.type ==
        corpus::VocabularyType::character);
  CHECK(settled(run, {"model.copy=true"}).vocab.joint);
  CHECK(settled(run, {"vocab.size=50"}).vocab.type == corpus::VocabularyType::bpe);

  std::string syllables;
  std::string sounds;
  for (const char* word :
       {"가각간갈", "나낙난날", "다닥단달", "고곡곤골", "노녹논놀", "도독돈돌"}) {
    syllables += fmt::format("{}\n", word);
    sounds += "k a n o\n";
  }
  CHECK(settled(WordList(syllables, sounds)).vocab.decompose);
}

TEST_CASE("with nothing set a model learns, stops by itself and stays finished", "[recipe]") {
  const ToyRun run(
      "data: {task: copy, train_size: 400, dev_size: 30, test_size: 30, max_words: 4, symbols: 8}\n"
      "model: {type: rnn, d_embed: 16, d_hidden: 32}\nevaluate: {metrics: [exact]}");
  const RunResult result = run.execute();
  CHECK(result.stopped_early);
  CHECK(result.scores.at("test").metrics.at("exact").value > 90);
  CHECK(run.standing() == Standing::finished);
}

TEST_CASE("a longer run keeps what was chosen for the shorter one", "[recipe]") {
  const ToyRun run(grammar +
                   "vocab: {type: word}\nevaluate: {metrics: [loss]}\nmodel: " + small_transformer);
  run.execute({"train.steps=20"});
  CHECK(run.execute({"train.steps=40"}).updates == 40);
  CHECK(saved_config(run.folder).find("train.schedule.warmup")->text == "2");
  CHECK_THAT(refusal([&] { run.execute(); }), ContainsSubstring("holds other work"));
}

TEST_CASE("a run of no updates leaves no recipe behind", "[recipe]") {
  const std::string yaml =
      grammar + "vocab: {type: word}\nevaluate: {metrics: [loss]}\nmodel: " + small_transformer;
  const ToyRun run(yaml);
  run.execute({"train.steps=0"});
  CHECK(run.execute({"train.steps=20"}).dev_loss ==
        ToyRun(yaml).execute({"train.steps=20"}).dev_loss);
}

TEST_CASE("a stored recipe that no longer fits is a change, and no fault of the config",
          "[recipe]") {
  const ToyRun run(grammar +
                   "vocab: {type: word}\nevaluate: {metrics: [loss]}\nmodel: " + small_transformer);
  run.execute({"train.steps=4", "train.schedule.type=constant"});
  CHECK(run.standing({"train.steps=4"}) == Standing::stale);
}

}  // namespace
}  // namespace attnlab::testing::recipe_tests
