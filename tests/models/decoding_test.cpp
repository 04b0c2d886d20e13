#include <models/tiny_models.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

/// Every kind of thing that a decoder's state can hold.
const std::vector<std::string> stateful_models{
    transformer_with("attention: {heads: 2}"),
    transformer_with("norm: pre, positions: learned, attention: {score: additive, heads: 2}"),
    rnn_with("cell: lstm, layers: 2, reverse_source: true, attention: {score: cosine, heads: 2}"),
    rnn_with("cell: bahdanau_gru, wiring: bahdanau, readout_state: previous"),
    rnn_with("wiring: conditional, summary: mean, layer_norm: true"),
    rnn_with("attention: {score: none}"),
    rnn_with("attention: {score: none, fixed_vector: first_state}"),
};

void for_each_model_and_path(const std::function<void(Model&)>& body) {
  const at::NoGradGuard no_grad;
  for (const std::string& keys : stateful_models) {
    const auto model = scrambled_model(keys);
    for (const ops::Path path : both_paths) {
      CAPTURE(keys, path);
      const ops::ModeGuard mode({.path = path});
      body(*model);
    }
  }
}

struct Reordering {
  std::vector<int64_t> sentences;
  std::vector<int64_t> hypotheses;
};

TEST_CASE("stepping equals teacher forcing, however hypotheses are reordered", "[decoding]") {
  // Unchanged; two hypotheses each; one replaces its sibling; a sentence ends and the others swap;
  // one sentence is left, with three.
  const std::vector<Reordering> reorderings{{{0, 1, 2}, {0, 1, 2}},
                                            {{0, 1, 2}, {0, 0, 1, 1, 2, 2}},
                                            {{0, 1, 2}, {1, 0, 3, 3, 4, 5}},
                                            {{2, 0}, {5, 4, 0, 1}},
                                            {{0}, {1, 0, 1}}};
  for_each_model_and_path([&](Model& model) {
    State state = model.encode(tiny_batch().source);
    std::vector<Tokens> sources = tiny_sources, written(3);
    const auto check_step = [&] {
      std::vector<int64_t> newest;
      std::vector<Tokens> targets = written;
      for (Tokens& target : targets) {
        newest.push_back(target.empty() ? end_token : target.back());
        target.push_back(end_token);
      }
      const int64_t count = std::ssize(newest);
      const Tensor features = model.decode({at::tensor(newest), Layout::uniform(count, 1)}, state);
      const Tensor forced = forced_logits(model, tiny_batch(sources, targets));
      CHECK(gap(ops::linear(features, model.output()),
                forced.unflatten(0, {count, -1}).select(1, -1)) < 1e-4);
    };
    check_step();
    int32_t token = 0;
    for (const Reordering& reordering : reorderings) {
      state.reorder(reordering.sentences, reordering.hypotheses);
      const auto old_sources = std::exchange(sources, {}), old_written = std::exchange(written, {});
      for (const int64_t parent : reordering.hypotheses) {
        sources.push_back(old_sources[parent]);
        written.push_back(old_written[parent]);
        written.back().push_back(3 + token++ % 7);
      }
      check_step();
    }
  });
}

TEST_CASE("a target may be read a few tokens at a time", "[decoding]") {
  for_each_model_and_path([](Model& model) {
    const Batch batch = tiny_batch(
        tiny_sources, {{3, 4, 5, 6, end_token}, {7, 8, 9, 3, end_token}, {5, 5, 4, 8, end_token}});
    State state = model.encode(batch.source);
    Tensors parts;
    for (const Tensor& tokens : batch.previous.rows.view({3, 5}).split(3, 1)) {
      const Packed previous{tokens.flatten(), Layout::uniform(3, tokens.size(1))};
      parts.push_back(model.decode(previous, state).unflatten(0, {3, -1}));
    }
    CHECK(gap(ops::linear(at::cat(parts, 1).flatten(0, 1), model.output()),
              forced_logits(model, batch)) < 1e-4);
  });
}

TEST_CASE("a sentence's neighbours in a batch change nothing", "[decoding]") {
  for_each_model_and_path([](Model& model) {
    Tensors alone;
    for (size_t i = 0; i < tiny_sources.size(); ++i) {
      alone.push_back(forced_logits(model, tiny_batch({tiny_sources[i]}, {tiny_targets[i]})));
    }
    CHECK(gap(forced_logits(model), at::cat(alone)) < 1e-5);
  });
}

}  // namespace
}  // namespace attnlab::testing
