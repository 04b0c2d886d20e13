#include <cli/program.h>
#include <cli/tiny_t5.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sstream>

namespace attnlab::testing::importing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::json;

const std::string source = "a dog sees a cat a cat sees it again a dog";
const std::string target = "a cat sees a dog again it sees a cat";

struct Imported {
  explicit Imported(bool later) : t5(later) {
    t5.save(folder, "t5");
    folder.write("source", source + "\n");
    folder.write("target", target + "\n");
    require_exit(command({"import", "t5", "--out", "run", "--prefix", "say it again: "}));
  }

  /// No request can leave the process, since libcurl has no such scheme.
  Outcome command(const std::vector<std::string>& words, const std::string& input = "") const {
    return run_attnlab(words, {.input = input,
                               .folder = folder.path(),
                               .environment = {{"HF_ENDPOINT", "none://hub"},
                                               {"HF_HUB_CACHE", folder / "hub"},
                                               {"HF_HUB_OFFLINE", ""},
                                               {"XDG_CACHE_HOME", folder / "cache"}}});
  }

  Outcome run(std::vector<std::string> words, const std::string& input = "") const {
    words.insert(words.end(), {"--threads=1", "--precision=fp32"});
    return command(words, input);
  }

  Json forced(const std::string& run_folder, const std::string& flag = "--quiet") const {
    return Json::parse(
        require_exit(run({"force", run_folder, "source", "target", "--json", flag})).out);
  }

  TinyT5 t5;
  TempFolder folder;
};

void check_logs(const Json& forced, const TinyT5::Row& expected) {
  const TinyT5::Row found = forced.at("piece_log_probabilities");
  REQUIRE(found.size() == expected.size());
  for (size_t at = 0; at < found.size(); ++at) {
    CHECK(found[at] == Catch::Approx(expected[at]).margin(2e-4));
  }
}

TEST_CASE("an imported T5 follows its equations, wherever its folder is moved", "[import]") {
  const Imported imported(GENERATE(false, true));
  const TinyT5& t5 = imported.t5;
  std::filesystem::rename(imported.folder / "run", imported.folder / "moved");
  std::filesystem::remove_all(imported.folder / "t5");
  const std::vector<int> prefixed = t5.encode("say it again: " + source);
  for (const char* flag : {"--quiet", "--plain"}) {
    check_logs(imported.forced("moved", flag), t5.log_probabilities(prefixed, t5.encode(target)));
  }

  // The last row that is no spare one is the first sentinel.
  imported.folder.write("target", "<extra_id_0>\n");
  check_logs(imported.forced("moved"),
             t5.log_probabilities(prefixed, {t5.pieces.GetPieceSize() + 99, 1}));

  // Search goes a token at a time.
  const Outcome best =
      require_exit(imported.run({"translate", "moved", "--nbest=1", "--beam=1",
                                 "--set=decode={max_length_ratio: 0, max_length_extra: 1}"},
                                source + "\n\n"));
  CHECK_THAT(best.err, !ContainsSubstring("edited") && !ContainsSubstring("damaged"));
  double line = 0, score = 0, found = 0;
  std::istringstream(best.out) >> line >> score >> found;
  TinyT5::Row greedy{-1e9, 0};
  for (int token = 2; token < t5.pieces.GetPieceSize() + 100; ++token) {
    greedy = std::max(greedy, t5.log_probabilities(prefixed, {token, 1}));
  }
  CHECK(found == Catch::Approx(greedy[0] + greedy[1]).margin(2e-4));
  CHECK(best.out.ends_with("\n2\t0.000000\t0.000000\t\n"));
}

TEST_CASE("a T5 is imported from each form that save_pretrained writes", "[import]") {
  const Imported imported(true);
  const TinyT5& t5 = imported.t5;
  const TempFolder& folder = imported.folder;
  const int first_added = t5.pieces.GetPieceSize() + 100;
  const std::string file = GENERATE("tokenizer.json", "added_tokens.json", "tokenizer_config.json");
  CAPTURE(file);
  Json tokens = file == "tokenizer.json" ? t5.tokenizer() : Json();
  for (int id = first_added; const char* text : {"{", "<ORG>"}) {
    if (file == "tokenizer.json") tokens["added_tokens"].push_back({{"id", id}, {"content", text}});
    if (file == "added_tokens.json") tokens[text] = id;
    if (file == "tokenizer_config.json")
      tokens["added_tokens_decoder"][std::to_string(id)]["content"] = text;
    ++id;
  }
  folder.write("t5/" + file, tokens.dump());
  if (file == "tokenizer.json") std::filesystem::remove(folder / "t5/spiece.model");
  std::filesystem::remove(folder / "t5/model.safetensors");
  Json index;
  for (const auto& [name, weight] : t5.weights) {
    const std::string part = name.substr(0, 1);
    index["weight_map"][name + ".weight"] = part + ".safetensors";
    folder.write("t5/" + part + ".safetensors", t5.safetensors(part, /*as_bfloat16=*/true));
  }
  folder.write("t5/model.safetensors.index.json", index.dump());
  require_exit(imported.command({"import", "t5", "--out=saved"}));

  folder.write("target", "{ a dog<extra_id_1>a cat <ORG>\n");
  std::vector<int> ids{first_added};
  for (const auto& [text, token] :
       {std::pair{"a dog", first_added - 2}, {"a cat", first_added + 1}}) {
    for (const int id : t5.pieces.EncodeAsIds(text)) ids.push_back(id);
    ids.push_back(token);
  }
  ids.push_back(1);
  check_logs(imported.forced("saved"), t5.log_probabilities(t5.encode(source), ids));

  std::filesystem::remove(folder / "t5/e.safetensors");
  check_refusal(imported.command({"import", "t5", "--out=new"}), {"has no e.safetensors"});
}

TEST_CASE("a tokenizer that no SentencePiece model equals is refused with the cause", "[import]") {
  const Imported imported(false);
  const std::vector<std::pair<std::string, std::string>> changes{
      {R"({"model": {"type": "BPE"}})", "BPE"},
      {R"({"normalizer": {"type": "Lowercase"}})", "Lowercase"},
      {R"({"pre_tokenizer": {"type": "Digits"}})", "Digits"},
      {R"({"pre_tokenizer": null})", "start every word"},
      {R"({"model": {"vocab": [1]}})", "tokenizer.json: damaged"},
      {R"({"added_tokens": [{"id": 900, "content": "<ORG>"}]})", "\"<ORG>\" has the id 900"}};
  for (const auto& [change, cause] : changes) {
    Json tokenizer = imported.t5.tokenizer();
    tokenizer.merge_patch(Json::parse(change));
    imported.folder.write("t5/tokenizer.json", tokenizer.dump());
    check_refusal(imported.command({"import", "t5", "--out=new"}), {cause});
  }
}

TEST_CASE("an added token that would stand for every space is refused", "[import]") {
  const Imported imported(false);
  Json tokenizer = imported.t5.tokenizer();
  const std::string empty_map = "AAQA" + std::string(1368, 'A');  // A trie of 1,024 zero bytes.
  tokenizer["normalizer"] = {{"type", "Precompiled"}, {"precompiled_charsmap", empty_map}};
  tokenizer["added_tokens"].push_back({{"id", tokenizer["model"]["vocab"].size()}});
  int runs = 0;
  const auto import_with = [&](const char* text, bool normalized) {
    tokenizer["added_tokens"].back().update({{"content", text}, {"normalized", normalized}});
    imported.folder.write("t5/tokenizer.json", tokenizer.dump());
    return imported.command({"import", "t5", "--out=" + std::to_string(++runs)});
  };
  check_refusal(import_with("\n", true), {"tokenizer.json", R"("\n")", "between all words"});
  require_exit(import_with("\n", false));
  require_exit(import_with("  ", true));
}

TEST_CASE("fine-tuning teaches a T5 characters that it lacks, or that its normaliser changes",
          "[import]") {
  const Imported imported(GENERATE(false, true));
  const std::string unusual = "a {dog} sees²";
  imported.folder.write("target", unusual + "\n");
  imported.folder.write("tune.yaml", R"(
extends: run/fine-tune.yaml
data: {train: {source: source, target: target}, dev: {source: source, target: target}}
model: {dropout: 0, activation_dropout: 0, attention: {dropout: 0}}
train: {label_smoothing: 0, epochs: 150, optimizer: {lr: 0.02}}
)");
  const Outcome inspected = require_exit(imported.command({"data", "inspect", "tune.yaml"}));
  CHECK_THAT(inspected.err, ContainsSubstring("3 new pieces for the training text: ² { }"));
  CHECK_THAT(inspected.out, !ContainsSubstring("not survive"));
  CHECK_THAT(
      imported.command({"data", "inspect", "tune.yaml", "--set=vocab.missing_pieces=ignore"}).out,
      ContainsSubstring("the target does not survive"));
  require_exit(imported.run({"train", "tune.yaml", "--out=tuned"}));
  CHECK(imported.run({"translate", "tuned"}, source).out == unusual + "\n");
}

TEST_CASE("an imported T5 draws maps, aligns words and masks heads", "[import]") {
  const Imported imported(false);
  require_exit(
      imported.run({"attention", "run", "--source", "a", "--target", "a", "-o", "map.json"}));
  const Json maps = Json::parse(imported.folder.read("map.json")).at("maps");
  CHECK(maps.size() == 3 + 2 + 2);
  CHECK(maps.at(0).at("keys").size() == imported.t5.encode("say it again: a").size());

  // The prefix is no word of the source.
  imported.folder.write("pair.tsv", "dog\ta cat\n");
  CHECK(imported.run({"align", "run", "pair.tsv", "--layer=1"}).out == "0-0 0-1\n");

  check_refusal(imported.run({"heads", "run"}), {"no dev set"});
  const Json masked = Json::parse(
      require_exit(imported.run({"heads", "run", "source", "target", "--no-bleu", "--json"})).out);
  const Json forced = imported.forced("run");
  CHECK(masked.at("dev_loss").get<double>() * static_cast<double>(forced.at("pieces").size()) ==
        Catch::Approx(-forced.at("log_probability").get<double>()));
  CHECK(masked.at("heads").size() == size_t{7} * 3);
  for (const Json& head : masked.at("heads")) CHECK(head.at("loss_delta") != 0);
}

TEST_CASE("an imported T5 fine-tunes with another attention, and is left as it was", "[import]") {
  const Imported imported(GENERATE(false, true));
  const Json before = imported.forced("run");
  imported.folder.write("tune.yaml", R"(
extends: run/fine-tune.yaml
data: {train: {source: source, target: target}, dev: {source: source, target: target}}
model: {dropout: 0, activation_dropout: 0, attention: {dropout: 0}}
train: {label_smoothing: 0, log_every: 1}
)");
  // Training sees the same weights, prefix and start token as `force`.
  const Outcome same = require_exit(imported.run({"train", "tune.yaml", "--out=same"}));
  CHECK_THAT(same.err, !ContainsSubstring("new weights") && !ContainsSubstring("no effect"));
  const std::string rows = imported.folder.read("same/metrics.jsonl");
  CHECK(Json::parse(rows.substr(0, rows.find('\n'))).at("loss").get<double>() *
            static_cast<double>(before.at("pieces").size()) ==
        Catch::Approx(-before.at("log_probability").get<double>()).epsilon(1e-4));

  require_exit(imported.run({"train", "tune.yaml", "--out=tuned",
                             "--set=model.attention.normalizer=entmax15",
                             "--set=train={epochs: 150, optimizer: {lr: 0.02}}"}));
  CHECK(imported.run({"translate", "tuned"}, source).out == target + "\n");

  check_refusal(imported.run({"train", "tune.yaml", "--out=run"}), {"holds other work"});
  check_refusal(imported.command({"import", "t5", "--out=run"}), {"run", "choose another folder"});
  CHECK(imported.forced("run") == before);

  require_exit(imported.command({"import", "t5", "--out=bare"}));
  check_refusal(imported.run({"translate", "run", "bare"}, source), {"source_prefix"});
}

TEST_CASE("a model that cannot be imported is refused with the cause, and leaves no run",
          "[import]") {
  Imported imported(false);
  const Json config = imported.t5.config;
  const auto refuses = [&](const std::string& model, const std::vector<std::string>& phrases) {
    check_refusal(imported.command({"import", model, "--out=new", "--quiet"}), phrases);
    CHECK_FALSE(std::filesystem::exists(imported.folder / "new"));
  };
  const std::vector<std::pair<Json, std::string>> changes{
      {{{"model_type", "bart"}}, "only \"t5\""},
      {{{"feed_forward_proj", "gelu"}}, "feed_forward_proj"},
      {{{"feed_forward_proj", "gated-gelu"}},
       "lacks \"encoder.block.0.layer.1.DenseReluDense.wi_0"},
      {{{"decoder_start_token_id", 1}}, "decoder_start_token_id"},
      {{{"eos_token_id", 2}}, "eos_token_id"},
      {{{"vocab_size", 5}}, "spiece.model has"},
      {{{"d_model", "8"}}, "d_model must be"},
      {{{"d_ff", 11}}, "has the shape [10, 8]"},
      {{{"num_layers", 2}}, "has no \"encoder.block.2"},
      {{{"dropout_rate", 2}}, "dropout"}};
  for (const auto& [change, cause] : changes) {
    CAPTURE(change);
    (imported.t5.config = config).update(change);
    imported.t5.save(imported.folder, "bad");
    refuses("bad", {cause});
  }
  imported.t5.config = config;
  for (const std::string file : {"config.json", "spiece.model", "model.safetensors"}) {
    imported.t5.save(imported.folder, "bad");
    imported.folder.write("bad/" + file, imported.folder.read("bad/" + file).substr(0, 50));
    refuses("bad", {file, "damaged"});
    std::filesystem::remove(imported.folder / "bad" / file);
    refuses("bad", {"has no " + file});
  }
  refuses("../no/such", {"not a folder"});
  refuses("owner/name", {"none://hub/owner/name/resolve/main/config.json"});

  // What a mirror gave once is found again.
  imported.t5.save(imported.folder, "cache/attnlab/models/owner/name");
  require_exit(imported.command({"import", "owner/name", "--out=new"}));
}

}  // namespace
}  // namespace attnlab::testing::importing
