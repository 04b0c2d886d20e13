#include <attnlab/config/parse.h>
#include <attnlab/config/space.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <set>

namespace attnlab::config::space_tests {
namespace {

using Texts = std::vector<std::string>;

Space space_of(const std::string& yaml) { return read_space(parse_yaml(yaml, "study.yaml", ".")); }

Texts texts_of(const std::vector<Node>& trials) {
  Texts texts;
  for (const Node& trial : trials) {
    std::string& text = texts.emplace_back();
    for (const Node& value : trial.children) text += value.key + "=" + value.text + " ";
  }
  return texts;
}

TEST_CASE("lists give every combination, or as many different ones as are asked for", "[tune]") {
  const Space space = space_of("a: [1, 2]\nb: [x, z]");
  CHECK(texts_of(draw_trials(space, std::nullopt, 1)) ==
        Texts{"a=1 b=x ", "a=1 b=z ", "a=2 b=x ", "a=2 b=z "});
  for (const size_t count : {3, 4, 9}) {
    const Texts drawn = texts_of(draw_trials(space, count, 1));
    CHECK(drawn.size() == std::min<size_t>(count, 4));
    CHECK(std::set(drawn.begin(), drawn.end()).size() == drawn.size());
  }
}

TEST_CASE("eight trials put one value in each eighth of each range", "[tune]") {
  const Space space = space_of("a: {log: [1, 256]}\nb: {linear: [0, 0.8]}");
  std::set<int> a;
  std::set<int> b;
  for (const Node& trial : draw_trials(space, 8, 1)) {
    a.insert(static_cast<int>(std::log2(std::stod(trial.children[0].text))));
    b.insert(static_cast<int>(10 * std::stod(trial.children[1].text)));
  }
  CHECK(a == std::set{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(b == a);
}

TEST_CASE("more trials begin with the same ones, and another seed gives others", "[tune]") {
  const Space space = space_of("a: {log: [3e-4, 1e-2]}\nb: [x, y, z]");
  Texts more = texts_of(draw_trials(space, 9, 1));
  more.resize(5);
  CHECK(texts_of(draw_trials(space, 5, 1)) == more);
  CHECK(texts_of(draw_trials(space, 5, 2)) != more);
}

TEST_CASE("a range of whole numbers reaches both its ends", "[tune]") {
  Space space = space_of("a: {linear: [1, 4]}");
  space[0].whole = true;
  const Texts drawn = texts_of(draw_trials(space, 10, 1));
  CHECK(std::multiset(drawn.begin(), drawn.end()) ==
        std::multiset<std::string>{"a=1 ", "a=2 ", "a=3 ", "a=4 "});
}

TEST_CASE("a space that cannot be searched is refused with its line", "[tune]") {
  const auto [yaml, cause] = GENERATE(table<std::string, std::string>({
      {"a: 0.1", "give a list of values"},
      {"a: {uniform: [0, 1]}", "give a list of values"},
      {"a: [0.1]", "at least two values"},
      {"a: [1e-3, 0.001]", "twice"},
      {"a: {log: [0, 1]}", "above 0"},
      {"a: {linear: [1, 0]}", "the lower first"},
      {"a: {linear: [0, x]}", "two numbers"},
      {"a: {linear: [0, 1]}", "needs trials"},
  }));
  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(draw_trials(space_of("b: [1, 2]\n" + yaml), std::nullopt, 1),
                    ContainsSubstring("study.yaml:2") && ContainsSubstring(cause));
}

TEST_CASE("the first best trial wins, and one that diverged loses", "[tune]") {
  const std::vector<std::optional<TrialScore>> scores{std::nullopt, {{3}}, {{7}}, {{7}}, {{3}}};
  CHECK(best_trial(scores, false) == 2);
  CHECK(best_trial(scores, true) == 1);
  CHECK_FALSE(best_trial(std::span(scores).first(1), false));
}

TEST_CASE("a winner is at the edge if nothing was tried beyond it, unless it is 0", "[tune]") {
  const auto trials = draw_trials(space_of("a: [0, 0.1, 0.2]\nb: [x, z]"), std::nullopt, 1);
  CHECK(keys_at_edge(trials, 0).empty());
  CHECK(keys_at_edge(trials, 2).empty());
  CHECK(keys_at_edge(trials, 5) == Texts{"a"});
}

}  // namespace
}  // namespace attnlab::config::space_tests
