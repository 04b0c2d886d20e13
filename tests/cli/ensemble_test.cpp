#include <cli/program.h>
#include <support/files.h>

#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <map>
#include <sstream>

namespace attnlab::testing::ensembles {
namespace {

/// Barely trained runs of both architectures, which give every short output some probability.
struct Members {
  Members() {
    folder.write("a.yaml", R"(
data: {task: copy, train_size: 100, dev_size: 5, test_size: 5, min_words: 2, max_words: 5, symbols: 3}
vocab: {type: word}
model: {layers: 1, d_model: 16, d_ff: 16, attention: {heads: 2}}
train: {steps: 4, optimizer: {lr: 0.01}, schedule: {type: constant}}
)");
    train("transformer", "train.seed=1");
    train("rnn", "model={type: rnn, d_embed: 16, d_hidden: 16}");
  }

  void train(const std::string& name, const std::string& assignment) const {
    require_exit(run({"train", "a.yaml", "--out", name, "--set", assignment}, ""));
  }

  Outcome run(std::vector<std::string> words, const std::string& input) const {
    words.insert(words.end(), {"--threads=1", "--precision=fp32"});
    return run_attnlab(words, {.input = input, .folder = folder.path()});
  }

  /// The log-probability of each output that a wide search finds.
  std::map<std::string, double> outputs(std::vector<std::string> runs) const {
    runs.insert(runs.begin(), {"translate", "--beam=8", "--nbest=8"});
    std::istringstream rows(run(runs, "a b c\n").out);
    std::map<std::string, double> found;
    double number = 0;
    double score = 0;
    double log_probability = 0;
    for (std::string text;
         rows >> number >> score >> log_probability && std::getline(rows, text);) {
      found[text] = log_probability;
    }
    return found;
  }

  TempFolder folder;
};

TEST_CASE("translate takes several runs as an ensemble", "[ensemble]") {
  const Members members;

  const auto alone = members.outputs({"rnn"});
  const auto doubled = members.outputs({"rnn", "rnn"});
  REQUIRE(alone.size() == 8);
  for (const auto& [text, log_probability] : alone) {
    CHECK(doubled.at(text) == Catch::Approx(log_probability).margin(1e-4));
  }

  const auto mixed = members.outputs({"transformer", "rnn"});
  CHECK(mixed.size() == 8);
  CHECK(mixed != alone);
  CHECK(mixed != members.outputs({"transformer"}));
  CHECK(mixed == members.outputs({"rnn", "transformer"}));

  members.train("short", "model={positions: learned, max_positions: 8}");
  check_refusal(members.run({"translate", "rnn", "short"}, "a b c a b c a b c a b c\n\n"),
                {":1", "over 7 pieces", "model.max_positions"});

  members.train("other", "data.symbols=4");
  check_refusal(members.run({"translate", "rnn", "other"}, "a\n"),
                {"other: its source vocabulary differs", "6 pieces, not 5"});
}

}  // namespace
}  // namespace attnlab::testing::ensembles
