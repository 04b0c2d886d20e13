#include <attnlab/base/files.h>
#include <attnlab/setup/run_config.h>
#include <cli/program.h>
#include <fmt/format.h>
#include <support/archives.h>
#include <support/files.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstring>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

namespace attnlab::testing::papers {
namespace {

using Catch::Matchers::ContainsSubstring;

const std::filesystem::path experiments = std::filesystem::path(ATTNLAB_SOURCE_DIR) / "experiments";
const std::filesystem::path presets = experiments / "papers";

nlohmann::json described(const std::filesystem::path& file, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"describe", file.string(), "--json"});
  const Outcome outcome = require_exit(run_attnlab(flags));
  return nlohmann::json::parse(outcome.out);
}

TEST_CASE("describe gives Table 3's exact parameter counts and peak rates", "[papers]") {
  constexpr int64_t base = 63'082'496;
  const std::map<std::string, int64_t> expected{{"base", base},
                                                {"A-heads-1", base},
                                                {"A-heads-4", base},
                                                {"A-heads-16", base},
                                                {"A-heads-32", base},
                                                {"B-d_k-16", 55'990'784},
                                                {"B-d_k-32", 58'354'688},
                                                {"C-layers-2", 33'656'832},
                                                {"C-layers-4", 48'369'664},
                                                {"C-layers-8", 77'795'328},
                                                {"C-d_model-256", 26'834'944},
                                                {"C-d_model-1024", 163'889'152},
                                                {"C-d_ff-1024", 50'487'296},
                                                {"C-d_ff-4096", 88'272'896},
                                                {"D-dropout-0.0", base},
                                                {"D-dropout-0.2", base},
                                                {"D-smoothing-0.0", base},
                                                {"D-smoothing-0.2", base},
                                                {"E-learned", base + (int64_t{2} * 1024 * 512)},
                                                {"big", 214'245'376}};
  const nlohmann::json table = described(presets / "vaswani2017-table3.yaml");
  std::map<std::string, int64_t> found;
  std::set<std::string> distinct;
  for (const auto& system : table.at("systems")) {
    found[system.at("name")] = system.at("parameters");
    distinct.insert(system.at("settings").dump());
  }
  CHECK(found == expected);
  CHECK(distinct.size() == expected.size());

  for (const auto& [file, peak] : {std::pair{"vaswani2017-base.yaml", 6.988e-4},
                                   std::pair{"vaswani2017-big.yaml", 4.941e-4}}) {
    const double rate = described(presets / file).at("/settings/train/optimizer/lr"_json_pointer);
    CHECK(rate == Catch::Approx(peak).margin(0.5e-7));
  }
}

TEST_CASE("Sutskever's preset has the paper's 384M parameters, and its biases", "[papers]") {
  const int64_t parameters = described(presets / "sutskever2014.yaml").at("parameters");
  CHECK(parameters == 384'000'000 + 80'000 + (2 * 4 * 4'000));
}

TEST_CASE("Luong's preset has no bias, and Bahdanau's a factored output layer", "[papers]") {
  // Embeddings and the output; eight LSTM layers and the feed; the readout, W_a, W_p and v_p.
  CHECK(described(presets / "luong2015.yaml").at("parameters") ==
        150'000'000 + (8 * 8'000'000) + 4'000'000 + 2'000'000 + 1'000'000 + 1'000'000 + 1'000);
  const auto count = [](const std::vector<std::string>& flags) -> int64_t {
    return described(presets / "bahdanau2015.yaml", flags).at("parameters");
  };
  CHECK(count({}) - count({"--set=model.output_rank=null"}) ==
        (500 * 620) + ((620 - 500) * 30'000));
}

/// The five archives under their own names and layout, with the oddities of their text.
void write_wmt14(const TempFolder& folder) {
  const auto segments = [](const std::string& set, const std::string& first) {
    return "<" + set + R"( setid="newstest2014" srclang="any">
<doc sysid="ref" docid="1007-bbc" genre="news" origlang="en">
<p>
<seg id="1">)" +
           first + R"(</seg>
<seg id="2">AT&T, R&amp;D</seg>
</p>
</doc>
</)" + set +
           ">\n";
  };
  write_archive(folder / "training-parallel-europarl-v7.tgz",
                {{"training/europarl-v7.cs-en.en", "other\n"},
                 {"training/europarl-v7.de-en.de", "die Sitzung\nHerr\n"},
                 {"training/europarl-v7.de-en.en", "the session\n\n"}});
  write_archive(folder / "training-parallel-commoncrawl.tgz",
                {{"commoncrawl.de-en.annotation", "1\n"},
                 {"commoncrawl.de-en.de", "das Hotel\n"},
                 {"commoncrawl.de-en.en", "the hotel\n"}});
  write_archive(folder / "training-parallel-nc-v9.tgz",
                {{"training/news-commentary-v9.de-en.de", "das\rGold\nder Preis\n"},
                 {"training/news-commentary-v9.de-en.en", "the gold\nthe\xE2\x80\xA8price\n"}});
  write_archive(folder / "dev.tgz", {{"dev/newstest2012.en", "other\n"},
                                     {"dev/newstest2013.de", "der Preis\n"},
                                     {"dev/newstest2013.en", "the price\n"}});
  write_archive(folder / "test-full.tgz",
                {{"test-full/newstest2014-deen-ref.de.sgm", segments("refset", "das Gold")},
                 {"test-full/newstest2014-deen-ref.en.sgm", segments("refset", "the gold")},
                 {"test-full/newstest2014-deen-src.de.sgm", segments("srcset", "das Gold")},
                 {"test-full/newstest2014-deen-src.en.sgm", segments("srcset", "the gold")}});
}

TEST_CASE("the base preset needs only the folder of WMT14's archives", "[papers]") {
  const TempFolder folder;
  const auto train = [&](const std::string& out, std::vector<std::string> words) {
    words.insert(words.begin(),
                 {"train", presets / "vaswani2017-base.yaml", "--threads=1", "--out", out,
                  "--set=model={layers: 1, d_model: 16, d_ff: 16}", "--set=train.steps=2"});
    return run_attnlab(words, {.folder = folder.path()});
  };
  check_refusal(train("run", {}), {"data.folder", "statmt.org/wmt14/dev.tgz"});
  write_wmt14(folder);
  CHECK_THAT(require_exit(train("run", {"--set=data.folder=."})).err,
             ContainsSubstring("dropped 1 training pair"));

  // The same text in plain files has the same hashes.
  folder.write("train.en", "the session\n\nthe hotel\nthe gold\nthe\xE2\x80\xA8price\n");
  folder.write("train.de", "die Sitzung\nHerr\ndas Hotel\ndas\rGold\nder Preis\n");
  folder.write("dev.tsv", "the price\tder Preis\n");
  folder.write("test.tsv", "the gold\tdas Gold\nAT&T, R&D\tAT&T, R&D\n");
  require_exit(train("plain", {"--set=data={train: {source: train.en, target: train.de}, dev: "
                               "{tsv: dev.tsv}, test: {newstest2014: {tsv: test.tsv}}}"}));
  const auto provenance = [&](const std::string& run) {
    return nlohmann::json::parse(folder.read(run + "/result.json")).at("provenance");
  };
  CHECK(provenance("run") == provenance("plain"));

  std::filesystem::remove(folder / "test-full.tgz");
  const Outcome lacking = train("other", {"--set=data.folder=.", "--dev-only"});
  check_refusal(lacking, {"data.folder lacks", "test-full.tgz"});
  CHECK_THAT(lacking.err, !ContainsSubstring("dev.tgz"));
}

TEST_CASE("local_m clamps its centre in a new run, and a run keeps what it had", "[papers]") {
  const TempFolder folder;
  const auto clamps = [](const std::filesystem::path& file,
                         std::vector<std::string> flags = {}) -> bool {
    return described(file, std::move(flags))
        .at("/settings/model/attention/source/clamp_centre"_json_pointer);
  };
  const auto stored = experiments / "../tests/stored/format-1/parts";
  CHECK_FALSE(clamps(stored / "rnn-dot-local-m/config.yaml"));
  CHECK(
      clamps(stored / "rnn-dot-local-m/config.yaml", {"--set=model.attention.clamp_centre=true"}));
  CHECK(
      clamps(stored / "rnn-location/config.yaml", {"--set=model.attention.source.window=local_m"}));

  folder.write("pairs.tsv", "a b\tA B B A A B B A\nb\tB A A B B\n");
  const auto config = folder.write("c.yaml", R"(
data: {train: {tsv: pairs.tsv}, dev: {tsv: pairs.tsv}}
model: {type: rnn, d_embed: 8, d_hidden: 8, attention: {window: local_m, radius: 1}}
train: {steps: 4, final: last}
)");
  CHECK(clamps(config));
  const auto train = [&](const std::string& out, const std::string& keys) {
    return run_attnlab({"train", config, "--threads=1", "--out", folder / out, "--set", keys});
  };
  require_exit(train("sliding", "model.attention.clamp_centre=false"));
  require_exit(train("clamped", "train.steps=4"));
  require_exit(run_attnlab({"train", config, "--threads=1", "--out", folder / "old",
                            "--set=model.attention.clamp_centre=false", "--set=train.steps=2"}));
  // As the first release saved it: with format 1, and with neither the key nor a record.
  std::string saved = folder.read("old/config.yaml");
  saved.erase(saved.find("      clamp_centre: false\n"),
              std::strlen("      clamp_centre: false\n"));
  folder.write("old/config.yaml", saved.replace(saved.find("format: 2"), 9, "format: 1"));
  std::filesystem::remove(folder / "old/record.json");
  CHECK_THAT(require_exit(train("old", "train.steps=4")).err,
             ContainsSubstring("keeps its model.attention.source.clamp_centre: false"));
  CHECK((folder.read("old/model.safetensors") == folder.read("sliding/model.safetensors")));
  CHECK((folder.read("old/model.safetensors") != folder.read("clamped/model.safetensors")));
  check_refusal(train("old", "model.attention.clamp_centre=true"), {"was false and is now true"});
}

TEST_CASE("every shipped config and study resolves", "[papers]") {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(experiments)) {
    // The package's tests load those that need a plugin.
    if (entry.path().extension() != ".yaml" ||
        entry.path().parent_path().filename() == "custom-attention") {
      continue;
    }
    CAPTURE(entry.path());
    // Matching sizes learns a vocabulary, so generated text stands in for a download.
    if (read_file(entry.path()).find("match_parameters") != std::string::npos) {
      described(entry.path(), {"--set", "data.task=copy"});
    } else {
      described(entry.path());
    }
    ++files;
  }
  CHECK(files >= 10);
}

TEST_CASE("a preset gives the source of every value that it sets", "[papers]") {
  for (const char* file :
       {"vaswani2017-big.yaml", "bahdanau2015.yaml", "luong2015.yaml",
        "bahdanau2015-no-attention.yaml", "sutskever2014.yaml", "wu2021-tiny.yaml",
        "caglayan2017-gru.yaml", "csordas2021-scan.yaml", "karpathy2023-shakespeare.yaml",
        "grazzi2025-parity.yaml", "grazzi2025-parity-positive.yaml"}) {
    const nlohmann::json origins = described(presets / file, {"--explain"}).at("origins");
    for (const auto& entry : origins.items()) {
      CAPTURE(file, entry.key());
      CHECK(entry.value().at("kind") != "user");
    }
    CHECK(origins.at("train.optimizer.type").at("kind") == "paper");
  }
}

TEST_CASE("train and study put a published score beside theirs", "[papers]") {
  const TempFolder folder;
  const std::string config = R"(
data: {task: copy, train_size: 20, dev_size: 4, test_size: 4}
model: {layers: 1, d_model: 8, d_ff: 8, attention: {heads: 1}}
train: {steps: 1}
decode: {beam: 1, max_length_extra: 1}
published: {set: test, metric: loss, score: 1.5, source: Doe (2020)}
)";
  folder.write("paper.yaml", config);
  const auto run = [&](std::vector<std::string> words) {
    words.emplace_back("--threads=1");
    return run_attnlab(words, {.folder = folder.path()});
  };
  const auto loss_of = [&](const std::string& out) {
    return nlohmann::json::parse(folder.read(out + "/result.json"))
        .at("/scores/test/loss"_json_pointer)
        .get<double>();
  };
  const std::string out =
      require_exit(run({"train", "paper.yaml", "--set=train.seed=2", "--set=model.d_ff=8"})).out;
  CHECK_THAT(out, ContainsSubstring(fmt::format(" on test is {:.4f} here, and 1.5 in Doe (2020)\n",
                                                loss_of("runs/paper"))));
  CHECK_THAT(folder.read("runs/paper/config.yaml"), !ContainsSubstring("Doe"));
  CHECK_THAT(require_exit(run({"train", "paper.yaml", "--out=dev", "--dev-only"})).out,
             !ContainsSubstring("Doe"));

  folder.write("study.yaml", R"(
base: paper.yaml
seeds: [1, 2]
tune: false
systems: {same: {}, wider: {set: {model.d_ff: 16}}}
)");
  require_exit(run({"study", "study.yaml"}));
  const std::string table = folder.read("runs/study/results.md");
  const double mean = (loss_of("runs/study/same/seed-1") + loss_of("runs/study/same/seed-2")) / 2;
  CHECK_THAT(table, ContainsSubstring(fmt::format(
                        "{:.4f} here (the mean of 2 seeds), and 1.5 in Doe (2020).", mean)));
  CHECK_THAT(table, ContainsSubstring("(2020); but yours differs in model.d"));

  folder.write("sets.yaml", R"(
base: paper.yaml
datasets: {other: {set: {data.task: reverse}}, own: {}}
systems: {same: {}}
)");
  require_exit(run({"study", "sets.yaml"}));
  CHECK_THAT(
      folder.read("runs/sets/results.md"),
      ContainsSubstring(fmt::format("for same on own: loss on test is {:.4f} here, and 1.5 in "
                                    "Doe (2020).",
                                    loss_of("runs/sets/same/own/seed-1"))));
  CHECK_THAT(require_exit(run({"train", "paper.yaml", "--out=typo", "--set=published.set=tset",
                               "--set=decode.beam=2"}))
                 .out,
             ContainsSubstring("not compared, since there is no loss on \"tset\" here"));

  check_refusal(run({"train", "paper.yaml", "--set=published.set=tset"}), {"tset"});
  check_refusal(run({"train", "paper.yaml", "--set=published.metric=ter"}), {"ter"});
  check_refusal(run({"train", "paper.yaml", "--set=published.metric=blue", "--set=train.steps=2"}),
                {"blue"});
  check_refusal(run({"train", "paper.yaml", "--set=published.source=null"}), {"its source"});
}

TEST_CASE("a published score's config is compared by its values, even in an edited copy",
          "[papers]") {
  using Keys = std::vector<std::string>;
  const TempFolder folder;
  const auto changes = [&](const std::string& name, const Keys& assignments = {}) {
    return published_of(load_run_config(folder / name, assignments)).value().changes;
  };
  std::string text = read_file(presets / "grazzi2025-parity.yaml");
  folder.write("grazzi2025-parity.yaml", text);
  folder.write("positive.yaml", read_file(presets / "grazzi2025-parity-positive.yaml"));
  CHECK(changes("positive.yaml").empty());
  CHECK(changes("positive.yaml", {"train.seed=5", "train.clip_norm=0.0", "train.log_every=3",
                                  "evaluate.metrics=[exact, wer]"})
            .empty());
  CHECK(changes("positive.yaml", {"train.checkpoint_every=7"}) == Keys{"train.validate_every"});

  CHECK(changes("positive.yaml", {"train.schedule.type=constant"}).front() ==
        "train.schedule.type");

  folder.write("mine.yaml", "train: {l2_penalty: 0.1}");
  folder.write("above.yaml", text + "extends: mine.yaml\n");
  CHECK(changes("above.yaml") == Keys{"train.l2_penalty"});

  text.insert(text.find("steps: ") + 7, "1");
  folder.write("grazzi2025-parity.yaml", text);
  CHECK(changes("grazzi2025-parity.yaml") == Keys{"train.steps"});
  CHECK(changes("positive.yaml") == Keys{"train.steps"});
}

TEST_CASE("a value that was not checked against its paper is not credited to it", "[papers]") {
  const auto kind = [](const char* file, const char* key) {
    return described(presets / file, {"--explain"}).at("origins").at(key).at("kind");
  };
  CHECK(kind("bahdanau2015.yaml", "train.steps") == "assumed");
  CHECK(kind("luong2015.yaml", "model.input_feeding") == "assumed");
  CHECK(kind("grazzi2025-parity.yaml", "model.attention.decoder.formula.constants.beta_max") ==
        "paper");
}

TEST_CASE("describe --explain tells paper, assumptions, user and defaults apart", "[papers]") {
  const TempFolder folder;
  const auto mine =
      folder.write("mine.yaml", "extends: " + (presets / "vaswani2017-base.yaml").string() + R"(
model: {dropout: 0.3, d_ff: 2048, init: null, attention: {source: {heads: 4}}}
)");
  const nlohmann::json origins = described(mine, {"--explain", "--set=train.seed=7"}).at("origins");
  const auto text = [&](const char* key) { return origins.at(key).at("text").get<std::string>(); };
  CHECK(text("model.layers") == "paper, section 3");
  CHECK(text("model.d_ff") == "paper, section 3");
  CHECK(text("model.attention.encoder.heads") == "paper, section 3");
  CHECK(text("model.norm_eps") == "assumed: as the authors' code");
  CHECK(text("train.log_every") == "attnlab's default");
  CHECK(text("train.seed") == "set by the user (--set train.seed=7)");
  CHECK_THAT(text("train.optimizer.lr"), ContainsSubstring("paper, section 5.3"));
  CHECK_THAT(text("model.dropout"),
             ContainsSubstring("mine.yaml:2); was 0.1 (paper, section 5.4)"));
  CHECK_THAT(text("model.attention.source.heads"), ContainsSubstring("was 8"));
  CHECK_THAT(text("model.init"), ContainsSubstring("was joint_xavier"));
}

TEST_CASE("an edited copy of a preset does not pass for the paper", "[papers]") {
  std::string yaml = read_file(presets / "vaswani2017-base.yaml");
  yaml.replace(yaml.find("layers: 6"), 9, "layers: 2");
  const TempFolder folder;
  const nlohmann::json origins =
      described(folder.write("copy.yaml", yaml), {"--explain"}).at("origins");
  CHECK(origins.at("model.layers").at("kind") == "user");
  CHECK(origins.at("model.d_model").at("kind") == "paper");

  // The edited line is, to the letter, one of Luong's preset.
  yaml = read_file(presets / "bahdanau2015.yaml");
  yaml.replace(yaml.find("size: 30000"), 11, "size: 50000");
  CHECK(described(folder.write("copy.yaml", yaml),
                  {"--explain"})["origins"]["vocab.size"]["kind"] == "user");
}

TEST_CASE("a value that follows the user's change does not pass for the paper", "[papers]") {
  const nlohmann::json origins = described(presets / "vaswani2017-base.yaml",
                                           {"--explain", "--set=train.schedule.type=cosine"})
                                     .at("origins");
  CHECK(origins.at("train.optimizer.lr").at("kind") == "default");
  CHECK(origins.at("model.final_norm").at("kind") == "assumed");
}

TEST_CASE("describe --explain spells out the schedule, smoothing and length penalty", "[papers]") {
  const std::string base = (presets / "vaswani2017-base.yaml").string();
  const std::string text = run_attnlab({"describe", base, "--explain"}).out;
  CHECK_THAT(text, ContainsSubstring("0.0006988 * min(t / 4000, 1) * min(sqrt(4000 / t), 1)"));
  CHECK_THAT(text, ContainsSubstring("-0.9 * log p(gold) - 0.1 / (V - 1) *"));
  CHECK_THAT(text, ContainsSubstring("log P / ((5 + n) / 6)^0.6"));
  CHECK_THAT(run_attnlab({"describe", base, "--explain", "--set=train.consistency=5"}).out,
             ContainsSubstring("two passes, plus 1.25 * (KL(p1 || p2) + KL(p2 || p1))"));

  const nlohmann::json formulas =
      described(presets / "sutskever2014.yaml", {"--explain"}).at("formulas");
  CHECK(formulas.at("learning_rate") ==
        "at update t, 0.7 * 0.5^c, where c is 1 after 5 epochs and rises by 1 every 0.5");
  CHECK(formulas.at("loss") == "-log p(gold), summed over an update and divided by its sentences");
}

}  // namespace
}  // namespace attnlab::testing::papers
