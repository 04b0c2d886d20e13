#include <attnlab/base/random.h>
#include <attnlab/models/model_predictor.h>
#include <attnlab/search/beam_search.h>
#include <fmt/format.h>
#include <models/tiny_models.h>
#include <support/config_text.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <set>

namespace attnlab::testing {
namespace {

// With 0 and 1 banned, a search writes 3, 4 and 5.
constexpr VocabularySizes search_sizes{11, 6};
const SearchLimits search_limits{end_token, {0, 1}};
const std::vector<std::string> searched_models{
    transformer_with("tie_embeddings: none, attention: {heads: 2}"),
    rnn_with("cell: lstm, tie_embeddings: none")};

std::vector<std::vector<Hypothesis>> search_with(Model& model, const std::string& keys,
                                                 const std::vector<Tokens>& sources = tiny_sources,
                                                 const SearchLimits& limits = search_limits) {
  ModelPredictor predictor(model);
  return beam_search(predictor, views_of(sources),
                     from_text("{" + keys + "}", read_search_settings), limits);
}

/// Of the tokens and the end token after them, by teacher forcing.
Tensor forced_logs(Model& model, const Tokens& source, Tokens tokens) {
  const at::NoGradGuard no_grad;
  tokens.push_back(end_token);
  return forced_logits(model, tiny_batch({source}, {tokens})).log_softmax(1);
}

double forced_log_probability(Model& model, const Tokens& source, Tokens tokens) {
  const Tensor logs = forced_logs(model, source, tokens);
  tokens.push_back(end_token);
  return logs.gather(1, at::tensor(tokens).to(at::kLong).unsqueeze(1)).sum().item<double>();
}

/// The 3 + 9 + 27 outputs of one to three tokens.
std::vector<Hypothesis> every_short_output(Model& model, const Tokens& source) {
  std::vector<Hypothesis> all(1);
  for (size_t parent = 0; all[parent].tokens.size() < 3; ++parent) {
    for (const int32_t token : {3, 4, 5}) {
      Tokens tokens = all[parent].tokens;
      tokens.push_back(token);
      all.push_back({tokens, forced_log_probability(model, source, tokens)});
    }
  }
  return {all.begin() + 1, all.end()};
}

void check_same_ranking(const std::vector<Hypothesis>& actual,
                        const std::vector<Hypothesis>& expected) {
  REQUIRE(actual.size() == expected.size());
  for (size_t rank = 0; rank < expected.size(); ++rank) {
    CAPTURE(rank);
    CHECK(actual[rank].tokens == expected[rank].tokens);
    CHECK(std::abs(actual[rank].score - expected[rank].score) < 1e-4);
  }
}

TEST_CASE("a beam that holds everything ranks as exhaustive search does", "[search]") {
  const std::vector<std::pair<std::string, double (*)(double)>> penalties{
      {"{}", [](double n) { return std::pow((5 + n) / 6, 0.6); }},
      {"{alpha: 0}", [](double) { return 1.0; }},
      {"{type: power}", [](double n) { return n; }},
      {"{type: power, alpha: 2}", [](double n) { return n * n; }}};
  for (const std::string& keys : searched_models) {
    const auto model = scrambled_model(keys, search_sizes);
    std::vector<Hypothesis> all = every_short_output(*model, tiny_sources[2]);
    for (const auto& [penalty, divisor] : penalties) {
      CAPTURE(keys, penalty);
      for (Hypothesis& one : all) one.score = one.log_probability / divisor(one.tokens.size() + 1);
      std::ranges::sort(all, std::greater(), &Hypothesis::score);
      const std::string decode =
          "beam: 50, max_length_ratio: 0, max_length_extra: 3, length_penalty: " + penalty;
      check_same_ranking(search_with(*model, decode)[2], all);
    }
  }
}

TEST_CASE("the n-best are distinct and sorted, and forced decoding gives their scores",
          "[search]") {
  for (const std::string& keys : searched_models) {
    const auto model = scrambled_model(keys, search_sizes);
    for (const size_t beam : {2, 9}) {  // The second is wider than the vocabulary.
      CAPTURE(keys, beam);
      const auto results =
          search_with(*model, "max_length_extra: 4, beam: " + std::to_string(beam));
      for (size_t i = 0; i < results.size(); ++i) {
        std::set<Tokens> distinct;
        for (const Hypothesis& one : results[i]) {
          distinct.insert(one.tokens);
          const double forced = forced_log_probability(*model, tiny_sources[i], one.tokens);
          CHECK(std::abs(one.log_probability - forced) < 1e-4);
        }
        CHECK(distinct.size() == beam);
        CHECK(std::ranges::is_sorted(results[i], std::greater(), &Hypothesis::score));
      }
    }
  }
}

Tokens greedy_output(Model& model, const Tokens& source, size_t most) {
  Tokens tokens;
  while (tokens.size() < most) {
    const int64_t first = tokens.empty() ? end_token + 1 : end_token;
    const auto best =
        first + forced_logs(model, source, tokens)[-1].slice(0, first).argmax().item<int64_t>();
    if (best == end_token) break;
    tokens.push_back(static_cast<int32_t>(best));
  }
  return tokens;
}

TEST_CASE("a beam of 1 is greedy, and no output is empty or longer than its own cap", "[search]") {
  for (const std::string& keys : searched_models) {
    const auto model = scrambled_model(keys + ", output_bias: true", search_sizes);
    // From a model that never ends to one that would end at once.
    for (const double eagerness : {-50.0, -1.0, 0.0, 1.0, 50.0}) {
      CAPTURE(keys, eagerness);
      model->output().bias.detach()[end_token] = eagerness;
      const auto results = search_with(*model, "beam: 1, max_length_ratio: 2, max_length_extra: 3");
      for (size_t i = 0; i < results.size(); ++i) {
        const size_t cap = 2 * (tiny_sources[i].size() - 1) + 3;
        REQUIRE(results[i].size() == 1);
        CHECK(results[i][0].tokens == greedy_output(*model, tiny_sources[i], cap));
        if (std::abs(eagerness) == 50)
          CHECK(results[i][0].tokens.size() == (eagerness < 0 ? cap : 1));
      }
    }
  }
}

TEST_CASE("a sentence gets the same n-best alone as in a batch", "[search]") {
  const std::string decode = "beam: 3, max_length_extra: 2";
  for (const std::string& keys : searched_models) {
    const auto model = scrambled_model(keys, search_sizes);
    const auto together = search_with(*model, decode);
    for (size_t i = 0; i < together.size(); ++i) {
      CAPTURE(keys, i);
      check_same_ranking(together[i], search_with(*model, decode, {tiny_sources[i]})[0]);
    }
    CHECK(search_with(*model, decode, {}).empty());
  }
}

TEST_CASE("under any settings, each source of any batch gets a sound n-best", "[search]") {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    std::vector<Tokens> sources(1 + random.below(5));
    for (Tokens& source : sources) {
      source.resize(random.below(9));
      for (int32_t& token : source) token = static_cast<int32_t>(3 + random.below(8));
      source.push_back(end_token);
    }
    const uint64_t beam = 1 + random.below(9);
    const uint64_t extra = 1 + random.below(6);
    const std::string keys =
        fmt::format("beam: {}, max_length_extra: {}, length_penalty: {{type: {}, alpha: {:.2f}}}",
                    beam, extra, random.below(2) == 0 ? "gnmt" : "power", 2 * random.uniform());
    CAPTURE(seed, keys);
    const auto model = scrambled_model(searched_models[seed % 2], search_sizes);
    const auto found = search_with(*model, keys, sources);
    REQUIRE(found.size() == sources.size());
    for (size_t at = 0; at < sources.size(); ++at) {
      check_same_ranking(found[at], search_with(*model, keys, {sources[at]}).front());
      CHECK(std::ranges::is_sorted(found[at], std::greater{}, &Hypothesis::score));
      std::set<Tokens> distinct;
      for (const Hypothesis& output : found[at]) {
        distinct.insert(output.tokens);
        CHECK(output.tokens.size() <= sources[at].size() + extra);
        CHECK(std::ranges::all_of(output.tokens, [](int32_t token) { return token > end_token; }));
        CHECK(std::abs(output.log_probability -
                       forced_log_probability(*model, sources[at], output.tokens)) < 1e-4);
      }
      CHECK((!distinct.empty() && distinct.size() == found[at].size() && distinct.size() <= beam));
    }
  }
}

/// Whatever was written, token 3 is likely for five steps, and then the end token is.
class ScriptedPredictor : public Predictor {
 public:
  void start(std::span<const Sentence> /*sources*/) override { step_ = 0; }
  void reorder(std::span<const int64_t> /*sentences*/,
               std::span<const int64_t> /*hypotheses*/) override {}

  ops::Candidates predict(std::span<const int64_t> tokens, const ops::Shortlist& wanted) override {
    const Tensor next = step_++ < 5 ? at::tensor({0.0, 0.0, 0.06, 0.9, 0.04})
                                    : at::tensor({0.0, 0.0, 0.9, 0.06, 0.04});
    return ops::best_tokens(next.log().expand({std::ssize(tokens), 5}), wanted);
  }

 private:
  int step_ = 0;
};

TEST_CASE("poor outputs that end early do not stop the search for the best", "[search]") {
  ScriptedPredictor predictor;
  const auto results = beam_search(predictor, views_of({{end_token}}),
                                   {.beam = 2, .length_penalty = {}}, search_limits);
  CHECK(results[0][0].tokens == Tokens(5, 3));
  CHECK(std::abs(results[0][0].log_probability - 6 * std::log(0.9)) < 1e-5);
}

/// After one token the end is likeliest, and after two again. Token 3 is then certain until the
/// twelfth step.
class LateBloomer : public ScriptedPredictor {
 public:
  ops::Candidates predict(std::span<const int64_t> tokens, const ops::Shortlist& wanted) override {
    const double end = ++step_ <= 3 ? 0.6 : (step_ == 12 ? 0.999 : 1e-6);
    const Tensor next = at::tensor({0.0, 0.0, end, 1 - end - 1e-4, 1e-4});
    return ops::best_tokens(next.log().expand({std::ssize(tokens), 5}), wanted);
  }

 private:
  int step_ = 0;
};

TEST_CASE("by the longest output's penalty, search waits for one that overtakes", "[search]") {
  const auto best_length = [](const std::string& keys) {
    LateBloomer predictor;
    const SearchSettings settings =
        from_text("{length_penalty: {type: power}, max_length_extra: 20, " + keys + "}",
                  read_search_settings);
    return beam_search(predictor, views_of({{end_token}}), settings, search_limits)[0][0]
        .tokens.size();
  };
  // For each token, log(0.4 * 0.6) / 2 = -0.71 is worse than 3 log(0.4) / 12 = -0.23.
  CHECK(best_length("beam: 2") == 1);
  CHECK(best_length("beam: 2, stop_by: longest") == 11);
}

TEST_CASE("a search that reaches the cap says so, even if it returns an earlier end", "[search]") {
  const auto best = [](const std::string& keys) {
    ScriptedPredictor predictor;
    return beam_search(predictor, views_of({{end_token}}),
                       from_text("{beam: 2, " + keys + "}", read_search_settings),
                       search_limits)[0][0];
  };
  const Hypothesis cut = best("max_length_extra: 4, length_penalty: {alpha: 0}");
  CHECK(cut.tokens.size() == 1);
  CHECK(cut.capped);
  CHECK_FALSE(best("length_penalty: {alpha: 0}").capped);
}

/// The end is all but certain after one token, and never comes later.
class EarlyOrNever : public ScriptedPredictor {
 public:
  ops::Candidates predict(std::span<const int64_t> tokens, const ops::Shortlist& wanted) override {
    Tensor next = at::tensor({0.0, 0.0, 1e-9, 0.99, 0.01}).repeat({std::ssize(tokens), 1});
    if (++steps == 2) next[0] = at::tensor({0.0, 0.0, 0.999, 5e-4, 5e-4});
    return ops::best_tokens(next.log(), wanted);
  }

  int steps = 0;
};

TEST_CASE("a search for the best alone stops once nothing can overtake it", "[search]") {
  const auto search = [](bool only_best) {
    EarlyOrNever predictor;
    const auto found = beam_search(predictor, views_of({{end_token}}), {.beam = 2},
                                   {end_token, {0, 1}, 0, only_best});
    return std::tuple(found[0][0].tokens, found[0][0].capped, predictor.steps);
  };
  CHECK(search(false) == std::tuple(Tokens{3}, true, 201));
  CHECK(search(true) == std::tuple(Tokens{3}, false, 2));
}

TEST_CASE("coverage weighs the same against log P under either length penalty", "[search]") {
  const auto weight = [](const std::string& keys) {
    const SearchSettings settings =
        from_text("{coverage_penalty: 0.2, " + keys + "}", read_search_settings);
    return settings.coverage_weight(19) * settings.length_penalty(19);
  };
  CHECK(std::abs(weight("beam: 2") - (0.2 * std::pow(4, 0.6))) < 1e-12);
  CHECK(std::abs(weight("length_penalty: {type: power}") - (0.2 * std::pow(4, 0.6))) < 1e-12);
  CHECK(std::abs(weight("length_penalty: {type: power}, scale_coverage: false") - 3.8) < 1e-12);
}

TEST_CASE("an output that never ends is the one of the near cap, however far the far one",
          "[search]") {
  const auto model = scrambled_model(rnn_with("tie_embeddings: none"), search_sizes);
  model->output().bias.detach()[end_token] = -50;
  const auto far = search_with(*model, "beam: 3");
  const auto near = search_with(*model, "beam: 3, max_length_extra: 50");
  for (size_t at = 0; at < tiny_sources.size(); ++at) {
    check_same_ranking(far[at], near[at]);
    CHECK(far[at][0].tokens.size() == tiny_sources[at].size() - 1 + 50);
    CHECK(far[at][0].capped);
  }
  CHECK(search_with(*model, "beam: 1, max_length_extra: 200")[1][0].tokens.size() == 200);
}

TEST_CASE("search stops at the end of a table of positions", "[search]") {
  const auto model = scrambled_model(
      transformer_with("positions: learned, max_positions: 8, output_bias: true"), search_sizes);
  model->output().bias.detach()[end_token] = -50;
  for (const auto& result : search_with(*model, "beam: 1", tiny_sources, {end_token, {0, 1}, 8})) {
    CHECK(result.at(0).tokens.size() == 7);
  }
}

TEST_CASE("a model whose scores are not numbers still gives an output", "[search]") {
  const auto model = scrambled_model(searched_models[1], search_sizes);
  model->output().weight.detach().fill_(NAN);
  for (const auto& result : search_with(*model, "beam: 3")) CHECK_FALSE(result.empty());
}

}  // namespace
}  // namespace attnlab::testing
