#include <attnlab/experiment/attention_maps.h>
#include <attnlab/experiment/run_model.h>
#include <experiment/toy_run.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

namespace attnlab::testing {
namespace {

/// See pretend_device.cpp.
const std::string other_device = "pretend:0";

TEST_CASE("the pretended device refuses what a GPU would", "[device]") {
  const at::Tensor there = at::ones({2, 2}).to(at::Device(other_device));
  CHECK(there.matmul(there).sum().item<float>() == 8);
  CHECK_THROWS(there.matmul(at::ones({2, 2})));
  CHECK_THROWS(there.index_select(0, at::zeros({1}, at::kLong)));
  CHECK_THROWS(at::cat({there, at::ones({2, 2})}));
}

TEST_CASE("a run on another device trains, resumes and translates as on the CPU", "[device]") {
  // Another device draws other masks, so dropout runs, but at a rate that drops nothing.
  const std::string transformer = "{layers: 1, d_model: 16, d_ff: 16, dropout: 1e-9, ";
  const std::string rnn = "{type: rnn, d_embed: 8, d_hidden: 16, dropout: 1e-9, ";
  const auto [model, train] = GENERATE_COPY(table<std::string, std::string>({
      {transformer + "attention: {heads: 2, dropout: 1e-9}}", "{final: average, average_last: 2}"},
      {transformer + "positions: learned, attention: {heads: 2, kv_heads: 1, positions: rotary, "
                     "normalizer: entmax15, source: {score: coverage}}}",
       "{validate_by: bleu}"},
      {transformer + "attention: {heads: 2, positions: relative, window: sliding, radius: 2, "
                     "source: {score: location}}}",
       "{optimizer: {type: adamw}}"},
      {transformer + "attention: {heads: 2, positions: alibi, window: local_m, score: cosine, "
                     "normalizer: sparsemax}}",
       "{optimizer: {type: adadelta}}"},
      {rnn + "cell: bahdanau_gru, wiring: bahdanau, layer_norm: true}", "{optimizer: {type: sgd}}"},
      {rnn + "cell: lstm, layers: 2, reverse_source: true, attention: {score: general, window: "
             "local_p}}",
       "{micro_batch_tokens: 20}"},
      {rnn + "wiring: conditional, summary: mean, attention: {score: uniform}}", "{final: last}"},
      {rnn + "attention: {score: none}}", "{final: last}"},
  }));
  const bool bf16 = GENERATE(false, true);
  CAPTURE(model, bf16);
  std::vector<double> losses;
  for (const std::string& device : {std::string("cpu"), other_device}) {
    ToyRun run(R"(
data: {task: reverse, train_size: 40, dev_size: 4, test_size: 4, max_words: 5}
vocab: {type: word}
decode: {beam: 2, max_length_extra: 3}
train: {batch_sentences: 8, checkpoint_every: 1, schedule: {type: constant}}
model: )" + model);
    run.options.runtime = {.threads = 1, .device = device, .bf16 = bf16, .fused = false};
    run.execute({"train=" + train, "train.steps=2"});
    losses.push_back(run.execute({"train=" + train, "train.steps=4"}).dev_loss);
    const RunModel loaded = load_run_model(run.folder, run.options.runtime);
    CHECK(map_attention(loaded, "a b c", "c b a").maps.empty() ==
          (model.find("none") != std::string::npos));
  }
  CHECK(std::abs(losses[0] - losses[1]) < (bf16 ? 0.05 : 1e-4));
}

}  // namespace
}  // namespace attnlab::testing
