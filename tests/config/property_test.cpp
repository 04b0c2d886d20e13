#include <attnlab/base/random.h>
#include <attnlab/config/parse.h>
#include <config/example.h>
#include <support/config_text.h>

#include <array>
#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

/// Made of the pieces that YAML is most eager to read as something else.
std::string awkward_text(Random& random) {
  static constexpr std::array pieces{"no", "~",  "null", "1e5", "010", ": ", " #", "- ",    "\"",
                                     "'",  "\\", "\n",   "\t",  "é",   "{",  "]",  ",",     "*a",
                                     "&",  "!",  "|",    "<<",  " ",   ".",  "?",  "\u2028"};
  std::string text;
  for (uint64_t left = 1 + random.below(3); left > 0; --left) {
    text += pieces[random.below(pieces.size())];
  }
  return text;
}

config::Node random_tree(Random& random, int depth) {
  using Kind = config::Node::Kind;
  const uint64_t choice = depth == 0 ? 0 : random.below(3);
  if (choice == 0) return {.kind = Kind::scalar, .text = awkward_text(random), .is_string = true};
  config::Node node{.kind = choice == 1 ? Kind::list : Kind::map};
  for (uint64_t left = 1 + random.below(3); left > 0; --left) {
    node.children.push_back(random_tree(random, depth - 1));
    if (node.kind == Kind::map)
      node.children.back().key = awkward_text(random) + std::to_string(left);
  }
  return node;
}

bool same_tree(const config::Node& first, const config::Node& second) {
  return first.kind == second.kind && first.key == second.key && first.text == second.text &&
         std::ranges::equal(first.children, second.children, same_tree);
}

TEST_CASE("any tree of any text reads back as it was written", "[config]") {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    config::Node tree;
    tree.children.push_back(random_tree(random, 3));
    tree.children.back().key = "root";
    for (const std::string& yaml : {config::to_yaml(tree), config::to_flow(tree)}) {
      CAPTURE(seed, yaml);
      CHECK(same_tree(config::parse_yaml(yaml, "a.yaml", "/"), tree));
    }
  }
}

TEST_CASE("a config with any slip is refused with its place, or resolves stably", "[config]") {
  const std::string clean =
      "data:\n  language: de\n  test: {news: {source: n}}\nmodel:\n  type: rnn\n  cell: lstm\n"
      "  attention: {score: additive, heads: 4}\ntrain:\n  steps: 100\n  betas: [0.8, 0.9]\n";
  int refused = 0;
  constexpr int trials = 1000;
  for (uint64_t seed = 0; seed < trials; ++seed) {
    Random random(seed);
    std::string yaml = clean;
    const size_t place = random.below(yaml.size());
    const size_t removed = random.below(3);
    yaml.replace(place, removed, random.below(3) == 0 ? "" : awkward_text(random));
    CAPTURE(seed, yaml);
    if (const std::string fault = example_fault(yaml); fault != "nothing was refused") {
      CHECK(fault.starts_with("a.yaml:"));
      ++refused;
    } else {
      const config::Node tree = load_text(yaml, read_example, "a.yaml").tree;
      CHECK(resolve_example(config::to_yaml(tree)) == config::flatten(tree));
    }
  }
  CHECK((refused > 0 && refused < trials));
}

}  // namespace
}  // namespace attnlab::testing
