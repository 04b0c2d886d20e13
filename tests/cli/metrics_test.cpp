#include <cli/program.h>
#include <fmt/format.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::testing::metrics_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

struct Workplace {
  Outcome run(Words words, const std::string& input = "") const {
    if (words.front() != "score") words.insert(words.end(), {"--threads", "1"});
    return run_attnlab(words, {.input = input, .folder = folder.path()});
  }

  Outcome must(const Words& words, const std::string& input = "") const {
    return require_exit(run(words, input));
  }

  Json json(const std::string& file) const { return Json::parse(folder.read(file)); }

  TempFolder folder;
};

TEST_CASE_METHOD(Workplace,
                 "a new run's cap holds twice its references, and a cap that cuts is told") {
  std::string target = "w0";
  for (int word = 1; word < 60; ++word) target += fmt::format(" w{}", word);
  folder.write("t.tsv", "go\t" + target + "\n");
  const std::string config = R"(
data: {train: {tsv: t.tsv}, dev: {tsv: t.tsv}}
vocab: {type: word}
model: {layers: 1, d_model: 32, d_ff: 32, dropout: 0, norm: pre, attention: {heads: 2}}
train: {steps: 100, optimizer: {lr: 1e-2}, schedule: {type: constant}}
decode: {beam: 1}
evaluate: {metrics: [exact, wer]}
)";
  folder.write("c.yaml", config);
  const Outcome whole = must({"train", "c.yaml", "--out", "r"});
  CHECK_THAT(whole.out, ContainsSubstring("dev: Exact 100.00, WER 0.00"));
  CHECK_THAT(whole.err, !ContainsSubstring("length cap"));
  CHECK_THAT(folder.read("r/config.yaml"), ContainsSubstring("max_length_ratio: 100.0"));
  CHECK(must({"translate", "r"}, "go\n").out == target + "\n");
  CHECK_THAT(must({"train", "c.yaml", "--out", "r"}).err, ContainsSubstring("already finished"));

  CHECK_THAT(must({"heads", "r"}).out, ContainsSubstring("and Exact 100.00"));

  // 1 * 1 + 50 tokens, of 60.
  const Outcome cut =
      must({"train", "c.yaml", "--out", "r", "--set", "decode.max_length_extra=50"});
  CHECK_THAT(cut.err, ContainsSubstring("in 1 of 1 searches the model had not ended"));
  CHECK(json("r/result.json")["scores"]["dev"]["wer"] == 15);
  CHECK(json("r/result.json")["scores"]["dev"]["capped"] == 1);
  CHECK_THAT(must({"translate", "r"}, "go\n").err, ContainsSubstring("length cap"));

  folder.write(
      "s.yaml",
      "base: c.yaml\nseeds: [1]\nsystems: {open: {}, cut: {set: {decode.max_length_extra: 9}}}");
  must({"study", "s.yaml", "--out", "s"});
  CHECK(json("s/open/seed-1/result.json")["scores"]["dev"]["exact"] == 100);
  CHECK(json("s/cut/seed-1/result.json")["scores"]["dev"]["capped"] == 1);
}

TEST_CASE_METHOD(Workplace,
                 "a model that reverses words aligns them in reverse, in runs and by align") {
  std::string rows;
  std::string gold;
  for (int row = 0; row < 300; ++row) {
    std::string letters = "abcdefgh";
    for (int swap = 0; swap < 4; ++swap)
      std::swap(letters[swap], letters[((row * 7919) >> (3 * swap)) % 8]);
    rows += fmt::format("{0} {1} {2} {3},{3} {2} {1} {0}\n", letters[0], letters[1], letters[2],
                        letters[3]);
    gold += "0-3 1-2 2-1 3-0\n";
  }
  folder.write("p.csv", rows);
  folder.write("gold", gold);
  folder.write("c.yaml", R"(
data:
  train: {file: p.csv}
  dev: &linked {file: p.csv, links: gold}
  test: {test: &seen {<<: *linked, seen: true}, partly: [*seen, {file: p.csv}]}
vocab: {type: word}
# The encoder passes nothing between words, so the decoder must look at the one that it writes.
model: {layers: 1, d_model: 32, d_ff: 32, dropout: 0, norm: pre,
        attention: {heads: 1, encoder: {formula: {visible: i == j}}}}
# At a higher rate, some runs never learn word order.
train: {steps: 300, batch_tokens: 200, optimizer: {lr: 2e-3}, schedule: {type: constant}, validate_by: aer}
decode: {beam: 1}
evaluate: {metrics: [aer, exact], align_by: weights}
)");
  must({"train", "c.yaml", "--out", "r"});
  const Json scores = json("r/result.json")["scores"]["test"];
  CHECK(scores["aer"] < 10);  // Chance is 75.
  CHECK(scores["alignment"] == "--layer 1");
  CHECK(json("r/result.json")["scores"]["partly"]["aer"] == scores["aer"]);
  CHECK_THAT(folder.read("r/metrics.jsonl"), ContainsSubstring("dev_aer"));

  const auto error = [&](const Words& flags) {
    Words command{"align", "r", "p.csv"};
    command.insert(command.end(), flags.begin(), flags.end());
    const std::string links = must(command).out;
    if (flags.empty()) CHECK(links == folder.read("r/test/test.links"));
    return Json::parse(must({"score", "gold", "-m", "aer", "--json"}, links).out)["aer"]["score"];
  };
  CHECK(error({}) == scores["aer"]);
  CHECK(error({"--shift"}) > 50);
  CHECK(error({"--reverse", "r", "--heads", "1"}) < 15);  // The task is its own reverse.
  CHECK_THAT(must({"train", "c.yaml", "--out", "r", "--set=decode.beam=2"}).err,
             ContainsSubstring("translating test") && !ContainsSubstring(" pairs"));
  CHECK(error({"--posterior", "1"}) < 10);
  check_refusal(run({"align", "r", "p.csv", "--shift", "--posterior", "1"}), {"excludes"});
  check_refusal(run({"align", "r", "p.csv", "--layer", "2"}), {"layer 2"});
  check_refusal(run({"align", "r", "p.csv", "--heads", "2"}), {"no head 2"});

  folder.write("p.jsonl", R"({"id": 1, "from": "a b c d", "to": "d c b a"})");
  folder.write("from", "a b c d\n");
  folder.write("to", "d c b a\n");
  CHECK(must({"translate", "r", "-i", "p.jsonl", "--source-column", "from"}).out ==
        must({"translate", "r", "-i", "from"}).out);
  CHECK(must({"force", "r", "p.jsonl", "--source-column", "from", "--target-column", "to"}).out ==
        must({"force", "r", "from", "to"}).out);
}

TEST_CASE_METHOD(Workplace, "the posterior finds a link that the attention cannot foresee") {
  // The target is either of the source's two words, so only the target tells which it is.
  std::string rows;
  std::string gold;
  for (const char first : std::string("abcdef")) {
    for (const char second : std::string("abcdef")) {
      if (first == second) continue;
      rows += fmt::format("{0} {1},{0}\n{0} {1},{1}\n", first, second);
      gold += "0-0\n1-0\n";
    }
  }
  folder.write("p.csv", rows);
  folder.write("gold", gold);
  folder.write("c.yaml", R"(
data: {train: {file: p.csv}, dev: {file: p.csv, links: gold}}
vocab: {type: word}
model: {layers: 1, d_model: 32, d_ff: 32, dropout: 0, norm: pre,
        attention: {heads: 1, encoder: {formula: {visible: i == j}}}}
train: {steps: 150, optimizer: {lr: 3e-3}, schedule: {type: constant}, final: last}
)");
  must({"train", "c.yaml", "--out", "r", "--set=evaluate.align_by=weights"});
  CHECK(json("r/result.json")["scores"]["dev"]["aer"] > 40);  // Chance is 50.
  CHECK_THAT(must({"train", "c.yaml", "--out", "r"}).err, !ContainsSubstring("translating"));
  const Json scores = json("r/result.json")["scores"]["dev"];
  CHECK(scores["aer"] < 10);
  const std::string flags = scores["alignment"];
  REQUIRE(flags.starts_with("--layer 1 --posterior "));
  CHECK(must({"align", "r", "p.csv", "--posterior", flags.substr(flags.rfind(' ') + 1)}).out ==
        folder.read("r/test/dev.links"));
  CHECK(must({"align", "r", "p.csv"}).out == folder.read("r/test/dev.links"));

  // With no gold links to choose by, it is the posterior.
  must({"train", "c.yaml", "--out", "r", "--set=data.dev.links=null"});
  const Outcome unchosen = must({"align", "r", "p.csv"});
  CHECK_THAT(unchosen.err, ContainsSubstring("--layer 1 --posterior 1"));
  CHECK(Json::parse(
            must({"score", "gold", "-m", "aer", "--json"}, unchosen.out).out)["aer"]["score"] < 10);
}

TEST_CASE_METHOD(Workplace, "a run without an AER suggests plain weights only if it has any") {
  folder.write("p.csv", "a b,b a\nb c,c b\n");
  folder.write("gold", "0-1 1-0\n0-1 1-0\n");
  folder.write("c.yaml", R"(
data: {train: {file: p.csv, header: false}, dev: {file: p.csv, header: false, links: gold}}
vocab: {type: word}
train: {steps: 1}
decode: {beam: 1, max_length_extra: 2}
)");
  const auto warnings = [&](const std::string& out, const std::string& model) {
    return must({"train", "c.yaml", "--out", out, "--set=model={" + model + "}"}).err;
  };
  CHECK_THAT(warnings("none", "type: rnn, d_embed: 8, d_hidden: 8, attention: {score: none}"),
             ContainsSubstring("no AER") && !ContainsSubstring("align_by: weights"));
  CHECK_THAT(warnings("pairs",
                      "layers: 1, d_model: 8, d_ff: 8, attention: {heads: 2, differential: true}"),
             ContainsSubstring("no AER") && ContainsSubstring("align_by: weights"));
}

TEST_CASE_METHOD(Workplace, "a study's dry run names the dropped pairs once") {
  folder.write("p.csv", "a b,b a\nb c,c b\na b c a,a c b a\n");
  folder.write("study.yaml", R"(
base:
  data: {train: {file: p.csv, header: false}, dev: {file: p.csv, header: false}, max_length: 3}
  vocab: {type: word}
  model: {type: rnn, d_embed: 8, d_hidden: 8}
  train: {steps: 1}
systems: {gru: {grid: {model.attention.score: [dot, additive]}}}
)");
  const std::string log = must({"study", "study.yaml", "--dry-run"}).err;
  const std::string warning = "dropped 1 training pair";
  CHECK_THAT(log, ContainsSubstring(warning));
  CHECK(log.find(warning) == log.rfind(warning));
}

}  // namespace
}  // namespace attnlab::testing::metrics_tests
