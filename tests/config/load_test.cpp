#include <config/example.h>
#include <support/config_text.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Paths = std::vector<std::string>;

config::Resolved with_sets(std::string_view yaml, const std::vector<std::string>& assignments) {
  const TempFolder folder;
  return config::load(config::config_layers(folder.write("a.yaml", yaml), assignments),
                      read_example);
}

Paths dropped_paths(const config::Resolved& resolved) {
  Paths paths;
  for (const config::Dropped& dropped : resolved.dropped) paths.push_back(dropped.path);
  return paths;
}

TEST_CASE("in extends, maps merge, lists replace and null restores the default", "[config]") {
  const TempFolder folder;
  const auto base = folder.write("bases/b.yaml", R"(data: {train: ../text/é 1.en}
model: {dropout: 0.3, d_ff: 64}
train: {betas: [0.1, 0.2], seed: 7})");
  const auto file = folder.write("a.yaml", R"(extends: bases/b.yaml
model: {dropout: null}
train: {betas: [0.5]})");
  const config::Node tree =
      config::load(config::config_layers(file, {"train.seed=8"}), read_example).tree;
  CHECK(tree.find("model.dropout")->text == "0.1");
  CHECK(tree.find("model.dropout")->is_default);
  CHECK(tree.find("model.d_ff")->text == "64");
  CHECK(tree.find("model.d_ff")->where.str() == base.string() + ":2");
  CHECK(config::to_flow(*tree.find("train.betas")) == "[0.5]");
  CHECK(tree.find("train.seed")->where.str() == "--set train.seed=8");
  CHECK(tree.find("data.train")->children.at(0).text == (folder / "text/é 1.en").string());
}

TEST_CASE("a cycle or a missing file in extends is named", "[config]") {
  const TempFolder folder;
  const auto file = folder.write("a.yaml", "\nextends: b.yaml");
  const auto load = [&] { config::file_layers(file); };
  CHECK_THAT(refusal(load), ContainsSubstring("a.yaml:2: there is no file"));
  folder.write("b.yaml", "extends: ./a.yaml");
  CHECK_THAT(refusal(load), ContainsSubstring("b.yaml:1: extends forms a cycle"));
}

TEST_CASE("a changed choice drops the inherited keys that only the old one read", "[config]") {
  const std::string base = "model: {d_ff: 64, dropout: 0.2, attention: {encoder: {heads: 2}}}";
  const config::Resolved resolved = with_sets(base, {"model.type=rnn"});
  CHECK(dropped_paths(resolved) == Paths{"model.d_ff", "model.attention.encoder.heads"});
  CHECK(resolved.tree.find("model.dropout")->text == "0.2");
  CHECK_THAT(refusal([&] { with_sets(base, {"model.d_ff=8", "model.type=rnn"}); }),
             ContainsSubstring("--set model.d_ff=8: \"model.d_ff\" has no effect"));
  CHECK_THAT(refusal([&] { with_sets("model: {d_f: 1}", {"model.type=rnn"}); }),
             ContainsSubstring("unknown key \"model.d_f\""));
}

TEST_CASE("an inherited key may wait for the layer that gives it a use", "[config]") {
  CHECK(with_sets("model: {cell: lstm}", {"model.type=rnn"}).tree.find("model.cell")->text ==
        "lstm");
}

TEST_CASE("setting one key of an exclusive group clears the inherited others", "[config]") {
  const config::Resolved resolved = with_sets("train: {epochs: 3}", {"train.steps=5"});
  CHECK(resolved.tree.find("train.steps")->text == "5");
  CHECK(resolved.tree.find("train.epochs") == nullptr);
  CHECK(dropped_paths(resolved) == Paths{"train.epochs"});
  CHECK(with_sets("train: {steps: 3}", {"train.epochs=5"}).tree.find("train.steps") == nullptr);
  CHECK(with_sets("train: {steps: 3}", {"train.steps=null"}).tree.find("train.epochs")->text ==
        "8");
}

TEST_CASE("--set takes a dotted key and any YAML value", "[config]") {
  const config::Node tree =
      with_sets("", {"train.betas=[0.1, 0.2]", "model={type: rnn}", "model.dropout=0.5",
                     "model.dropout = 0.6", "data.language=a=b"})
          .tree;
  CHECK(config::to_flow(*tree.find("train.betas")) == "[0.1, 0.2]");
  CHECK(tree.find("model.type")->text == "rnn");
  CHECK(tree.find("model.dropout")->text == "0.6");
  CHECK(tree.find("data.language")->text == "a=b");
  for (const std::string bad : {"model.dropout", "model.dropout=", "=1", "model..dropout=0"}) {
    CHECK_THAT(refusal([&] { with_sets("", {bad}); }), ContainsSubstring("--set " + bad + ": "));
  }
}

TEST_CASE("--set takes a text as it was typed, whatever YAML would make of it", "[config]") {
  const auto language = [](const std::string& typed) {
    return with_sets("data: {language: de}", {"data.language=" + typed})
        .tree.find("data.language")
        ->text;
  };
  for (const std::string typed :
       {"translate English to German:", "a: b", "a #b", "#", "[EN]", "{x}", "[a] to [b]", ">>de<<",
        "*a", "&a b", "- a", "|", ",", "\"a\" b"}) {
    CHECK(language(typed) == typed);
  }
  CHECK(language("' a: '") == " a: ");
  CHECK(language("null") == "en");
  CHECK(language("fr\r\n") == "fr");
  CHECK(language(">-\n  a\n  b") == "a b");
  const config::Node paths = with_sets("", {"data.train=take #2: a"}).tree;
  CHECK(paths.find("data.train")->children.at(0).text.ends_with("/take #2: a"));
  CHECK(with_sets("", {"data.train=[a, b]"}).tree.find("data.train")->children.size() == 2);
  CHECK_THAT(refusal([&] { with_sets("", {"train.betas=[0.1}"}); }),
             ContainsSubstring("not valid YAML"));
}

TEST_CASE("the keys of the last layer that a config lacks can be listed", "[config]") {
  const config::Layers layers = {config::set_layer({"model.type=rnn"}),
                                 config::set_layer({"model.cell=lstm", "model.d_ff=8"})};
  CHECK(config::unread_keys(layers, read_example) == Paths{"model.d_ff"});
}

TEST_CASE("a saved config loads to the same values, whatever its text holds", "[config]") {
  const config::Node first = load_text(R"(
data: {language: "a\"b\\ #: \n\u0085é", test: {v1.2: {source: x}, null: {source: /y}, 2016: {source: z}}}
model: {attention: {score: additive, source: {score: dot}}}
train: {steps: 1e3, epsilon: 1e-9})",
                                       read_example)
                                 .tree;
  REQUIRE(first.find("data.test")->children.size() == 3);
  CHECK(first.find("data.test")->children[0].key == "v1.2");
  const std::string saved = config::to_yaml(first);
  CHECK(config::to_yaml(load_text(saved, read_example).tree) == saved);
  CHECK_THAT(saved, ContainsSubstring("    \"null\":\n      source: /y\n    \"2016\":\n"));
  CHECK(config::to_json(*first.find("data.language")) == R"("a\"b\\ #: \n\u0085é")");
  CHECK(
      config::to_json(*first.find("train")) ==
      R"({"seed": 1, "epsilon": 1.0e-09, "betas": [0.9, 0.98], "shuffle": false, "steps": 1000})");
}

TEST_CASE("differences between configs name each key with both values", "[config]") {
  const auto found = config::differences(with_sets("", {}).tree,
                                         with_sets("train: {steps: 5, seed: 01}", {}).tree);
  REQUIRE(found.size() == 2);
  CHECK(Paths{found[0].path, found[0].before, found[0].after} ==
        Paths{"train.epochs", "8", "unset"});
  CHECK(Paths{found[1].path, found[1].before, found[1].after} ==
        Paths{"train.steps", "unset", "5"});
}

}  // namespace
}  // namespace attnlab::testing
