#include <cli/program.h>
#include <fmt/format.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::testing::right_defaults_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

/// A model that learns a few pairs by heart.
struct Memorizer {
  Memorizer() {
    folder.write("c.yaml", R"(
data: {train: {file: train.tsv}, dev: {file: dev.tsv}, test: {test: {file: test.tsv, seen: true}}}
vocab: {type: word}
model: {layers: 1, d_model: 32, d_ff: 32, dropout: 0, norm: pre, attention: {heads: 2}}
train: {steps: 60, optimizer: {lr: 1e-2}, schedule: {type: constant}}
decode: {beam: 1}
)");
  }

  void write_sets(const std::string& rows) const {
    for (const char* file : {"train.tsv", "dev.tsv", "test.tsv"}) folder.write(file, rows);
  }

  Outcome run(Words words, const std::string& input = "") const {
    if (words.front() != "describe") words.emplace_back("--threads=1");
    return run_attnlab(words, {.input = input, .folder = folder.path()});
  }

  Outcome train(Words flags = {}) const {
    flags.insert(flags.begin(), {"train", "c.yaml", "--out=r"});
    return run(flags);
  }

  Json json(const std::string& file) const { return Json::parse(folder.read(file)); }
  Json test_scores() const { return json("r/result.json")["scores"]["test"]; }

  TempFolder folder;
};

const std::string chinese = "i like cats\t我今天很喜欢猫。\nhe eats\t他在家里吃饭。\n";
const std::string plain = "a b c d\tw x y z\nd c b a\tz y x w\n";

TEST_CASE_METHOD(Memorizer,
                 "a run into Chinese is scored with zh, unless the user says otherwise") {
  write_sets(chinese);
  folder.write("test.tsv", "i like cats\t我今天很喜欢狗。\n");
  const Outcome described = require_exit(run({"describe", "c.yaml"}));
  CHECK_THAT(described.out, ContainsSubstring("tokenize: zh") &&
                                ContainsSubstring("# evaluate.tokenize is zh, since"));

  CHECK_THAT(require_exit(train()).err, ContainsSubstring("evaluate.tokenize is zh, since"));
  CHECK(std::abs(test_scores()["bleu"].get<double>() - 70.71) < 0.01);
  CHECK_THAT(test_scores()["bleu_signature"], ContainsSubstring("tok:zh"));
  CHECK_THAT(folder.read("r/config.yaml"), ContainsSubstring("tokenize: zh"));
  CHECK_THAT(require_exit(train()).err, ContainsSubstring("already finished"));

  require_exit(train({"--set=evaluate.tokenize=13a"}));
  CHECK(test_scores()["bleu"] == 0);
  require_exit(train());
  CHECK(test_scores()["bleu"] > 70);
}

TEST_CASE_METHOD(Memorizer, "a study of single words leads with chrF, and composes references") {
  write_sets("a\tহ\u09DF\nb\tব\u09DC\n");
  folder.write("s.yaml", R"(
base: c.yaml
seeds: [1]
systems: {one: {}}
tune: {space: {train.optimizer.lr: [1e-9, 1e-2]}}
)");
  require_exit(run({"study", "s.yaml", "--out=s"}));
  CHECK_THAT(folder.read("s/results.md"),
             ContainsSubstring("| test chrF | test loss | test BLEU |"));
  CHECK(json("s/results.json")["systems"][0]["trials"][1]["dev"] == 100);
  CHECK(json("s/one/seed-1/result.json")["scores"]["test"]["chrf"] == 100);
  CHECK_THAT(require_exit(run({"study", "s.yaml", "--out=s"})).err,
             ContainsSubstring("nothing is left"));
}

TEST_CASE_METHOD(Memorizer, "a test set is scored as suits it, and bears on no training") {
  write_sets(plain);
  folder.write("test.tsv", "a b c d\t我今天很喜欢猫。\n");
  const std::string by_bleu = "--set=train.validate_by=bleu";
  require_exit(train({by_bleu, "--dev-only"}));
  CHECK_THAT(require_exit(train({by_bleu})).err, !ContainsSubstring(" pairs; "));
  CHECK_THAT(test_scores()["bleu_signature"], ContainsSubstring("tok:zh"));
  CHECK_THAT(json("r/result.json")["scores"]["dev"]["bleu_signature"],
             ContainsSubstring("tok:13a"));
  CHECK_THAT(require_exit(train({by_bleu, "--dev-only"})).err,
             ContainsSubstring("already finished"));
  // The saved config and the described one say the same.
  folder.write("told.yaml", require_exit(run({"describe", "c.yaml", by_bleu})).out);
  for (const char* config : {"r/config.yaml", "told.yaml"}) {
    CHECK_THAT(require_exit(run({"train", config, "--out=r"})).err,
               ContainsSubstring("already finished"));
  }
  require_exit(train({by_bleu, "--set=evaluate.tokenize=13a"}));
  CHECK_THAT(test_scores()["bleu_signature"], ContainsSubstring("tok:13a"));
  require_exit(train({by_bleu, "--set=evaluate.sets={test: {tokenize: char}}"}));
  CHECK_THAT(test_scores()["bleu_signature"], ContainsSubstring("tok:char"));
  CHECK_THAT(json("r/result.json")["scores"]["dev"]["bleu_signature"],
             ContainsSubstring("tok:13a"));
}

TEST_CASE_METHOD(Memorizer, "a run leaves out a line with no reference, unless it is literal") {
  const std::string rows = "a\tw x\nb\ty z\n";
  write_sets(rows);
  folder.write("test.tsv", rows + "a\t\n");
  require_exit(train({"--set=evaluate.metrics=wer"}));
  CHECK(test_scores()["wer"] == 0);
  require_exit(train({"--set=evaluate.metrics=wer", "--set=evaluate.literal=true"}));
  CHECK(test_scores()["wer"] == 50);
}

TEST_CASE_METHOD(Memorizer, "translate cuts back as its run did, and a cap that is set does not") {
  write_sets(plain);
  const auto words = [](const std::string& lines) {
    return count_in(lines, " ") + count_in(lines, "\n");
  };
  // Untrained, it writes one word for ever.
  require_exit(train({"--set=train.steps=1", "--set=train.optimizer.lr=1e-9"}));
  REQUIRE(test_scores()["capped"] == 2);
  CHECK(words(folder.read("r/test/test.hyp")) == 2 * (4 + 50));
  CHECK(require_exit(run({"translate", "r", "-i", "test.tsv"})).out ==
        folder.read("r/test/test.hyp"));
  require_exit(train({"--set=train.steps=1", "--set=train.optimizer.lr=1e-9",
                      "--set=decode={max_length_ratio: 3, max_length_extra: 200}"}));
  CHECK(words(folder.read("r/test/test.hyp")) == 2 * (12 + 200));
  CHECK(words(require_exit(run({"translate", "r", "-i", "test.tsv", "--set=decode.cut_back=true"}))
                  .out) == 2 * (4 + 50));
}

TEST_CASE_METHOD(Memorizer, "describe reads no named corpus, and says so") {
  CHECK_THAT(require_exit(run({"describe", "c.yaml", "--set=data={corpus: cogs, test: null}"})).out,
             ContainsSubstring("max_length_ratio: 12.0") && ContainsSubstring("cut_back: true") &&
                 ContainsSubstring("# The data was not read"));
}

TEST_CASE_METHOD(Memorizer, "outputs will be written as the training targets are") {
  const auto rows = [](const std::string& end) {
    return fmt::format("a\tWe see a {0}\nb\tThey own a {0}\nc\tI paint a {0}\n", end);
  };
  write_sets(rows("big house."));
  folder.write("train.tsv", rows("big ho@@ use."));
  require_exit(train());
  CHECK(std::abs(test_scores()["bleu"].get<double>() - 100) < 1e-9);
  CHECK_THAT(folder.read("r/config.yaml"), ContainsSubstring("subwords: bpe"));

  const Words elsewhere{"train", "c.yaml", "--out=other"};
  folder.write("train.tsv", rows("big house ."));
  check_refusal(run(elsewhere), {"train.tsv", "tokenised", "evaluate.tokenize"});
  folder.write("train.tsv", rows("▁big ▁ho use."));
  check_refusal(run(elsewhere), {"train.tsv", "▁", "evaluate.subwords"});
}

TEST_CASE_METHOD(Memorizer, "over a hundredth of the pairs are dropped only if the user means it") {
  write_sets(plain);
  std::string rows;
  for (int row = 0; row < 49; ++row) rows += plain;
  rows += "\tw\n";
  std::string long_row;
  for (int word = 0; word < 257; ++word) long_row += "a ";
  long_row += "\tw\n";
  folder.write("train.tsv", rows + long_row);
  const std::string one_step = "--set=train.steps=1";
  check_refusal(train({one_step}), {"1 of the 99", "line 100", "data.max_length"});
  folder.write("s.yaml",
               "{base: c.yaml, systems: {fits: {set: {data.max_length: 300}}, drops: {}}}");
  check_refusal(run({"study", "s.yaml", "--out=s", one_step}), {"1 of the 99", "drops"});
  CHECK_FALSE(std::filesystem::exists(folder / "s/fits"));
  check_refusal(train({one_step, "--set=data.max_length=300",
                       "--set=model={positions: learned, max_positions: 100}"}),
                {"model.max_positions"});

  folder.write("s.yaml", "{base: c.yaml, systems: {drops: {set: {data.max_length: 256}}}}");
  require_exit(run({"study", "s.yaml", "--out=s", one_step}));
  CHECK(json("s/drops/seed-1/result.json")["pairs"] ==
        Json{{"trained", 98}, {"dropped_long", 1}, {"dropped_empty", 1}});
  CHECK_THAT(folder.read("s/results.md"), ContainsSubstring("drops (1 of 99)"));

  folder.write("train.tsv", rows + long_row + plain);
  require_exit(train({one_step}));
  CHECK(json("r/result.json")["pairs"]["dropped_long"] == 1);
}

TEST_CASE_METHOD(Memorizer, "a test line past the learned positions is refused before training") {
  write_sets(plain);
  folder.write("test.tsv", plain + "a b c d a b c d\tw\n");
  check_refusal(train({"--set=model={positions: learned, max_positions: 8}"}),
                {"test.tsv:3", "over 7 pieces", "model.max_positions"});
  CHECK_FALSE(std::filesystem::exists(folder / "r/config.yaml"));
  CHECK_THAT(require_exit(train({"--set=model={positions: learned, max_positions: 8}",
                                 "--set=evaluate.check_sets=false"}))
                 .err,
             ContainsSubstring("test.tsv:3: only the line's first 7 pieces"));
  check_refusal(run({"translate", "r"}, "a b c d a b c d\n"), {"over 7 pieces"});
}

TEST_CASE_METHOD(Memorizer, "text that is mostly unknown is refused, and a stray word is not") {
  write_sets(plain);
  const std::string russian = "большой дом\n";
  folder.write("test.tsv", "большой дом\tw x y z\n");
  const std::string letters = "--set=vocab.type=char";
  check_refusal(train({letters}), {"test.tsv:1", "decode.allow_unknown"});
  folder.write("test.tsv", plain);
  require_exit(train({letters, "--set=train.steps=2", "--set=decode.max_length_extra=1"}));

  check_refusal(run({"translate", "r"}, "a b\n" + russian), {":2", "1 of 2 lines"});
  folder.write("from", russian);
  folder.write("to", "w x\n");
  for (const char* command : {"force", "align"}) {
    check_refusal(run({command, "r", "from", "to"}), {"from:1", "decode.allow_unknown"});
    require_exit(run({command, "r", "from", "to", "--set=decode.allow_unknown=true"}));
  }
  require_exit(run({"translate", "r", "--set=decode.allow_unknown=true"}, russian));
  CHECK_THAT(require_exit(run({"translate", "r"}, "a b большой\nHi\n")).err,
             !ContainsSubstring("vocabulary"));
  std::string many = russian;
  for (int line = 0; line < 19; ++line) many += "a b\n";
  CHECK_THAT(require_exit(run({"translate", "r"}, many)).err,
             ContainsSubstring("1 of 20 lines (line 1)"));
}

TEST_CASE_METHOD(Memorizer, "a model that copies writes words that its vocabulary lacks") {
  std::string rows;
  for (int row = 0; row < 200; ++row)
    rows += fmt::format("a{0} greets b{0}\tb{0} hears a{0}\n", row);
  write_sets(rows);
  folder.write("test.tsv", "Ann greets Émile\tÉmile hears Ann\nBo greets Bo\tBo hears Bo\n");
  Words flags{"--set=model.copy=true", "--set=vocab.size=10", "--set=evaluate.metrics=exact"};
  require_exit(train(flags));
  CHECK(folder.read("r/test/test.hyp") == "Émile hears Ann\nBo hears Bo\n");
  folder.write("from", "Ann greets Bo\nAnn greets Bo\n");
  folder.write("to", "Bo hears Ann\nAnn hears Bo\n");
  const std::string forced = require_exit(run({"force", "r", "from", "to", "--json"})).out;
  const Json right = Json::parse(forced.substr(0, forced.find('\n')));
  CHECK(right["pieces"] == Json{"▁Bo", "▁hears", "▁Ann", "</s>"});
  CHECK(right["log_probability"] > -1);
  CHECK(Json::parse(forced.substr(forced.find('\n')))["log_probability"] < -4);

  flags.insert(flags.begin(), {"train", "c.yaml", "--out=blind", "--set=model.copy_unknown=false"});
  check_refusal(run(flags), {"dev.tsv", "decode.allow_unknown"});
  flags.emplace_back("--set=decode.allow_unknown=true");
  require_exit(run(flags));
  CHECK_THAT(folder.read("blind/test/test.hyp"),
             ContainsSubstring("hears") && !ContainsSubstring("Ann"));
}

}  // namespace
}  // namespace attnlab::testing::right_defaults_tests
