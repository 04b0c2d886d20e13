#include <attention/score_equations.h>
#include <layers/cell_equations.h>
#include <models/tiny_models.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

using ops::CellState;

/// What some keys should mean.
struct RnnReading {
  std::string keys;
  std::string cell = "gru";
  int64_t encoder_layers = 1;
  int64_t decoder_layers = 1;
  bool bidirectional = true;
  bool reversed = false;
  AttentionForm attention = {"additive"};  ///< Or the score "summary", or "nothing".
  std::string wiring = "luong";
  bool feeding = wiring == "luong";
  std::string first_state = "bridge";
  std::string summary = "last";
  std::string readout = "tanh";
  bool reads_previous = false;
};

/// One sentence, a token at a time, with vectors for states.
class RnnEquations {
 public:
  RnnEquations(const RnnReading& reading, const Weights& model, const Tensor& source)
      : reading_(reading), tokens_{model}, decoder_(model.under("decoder")) {
    encode(model.under("encoder"), tokens_.source(source));
    for (int64_t layer = 0; layer < reading.decoder_layers; ++layer) {
      const Tensor zeros = at::zeros({8});
      if (reading.first_state == "copy") {
        states_.push_back(finals_[layer]);
      } else if (reading.first_state == "bridge") {
        states_.push_back({decoder_.under("bridge", layer).affine(summary_).tanh(), zeros});
      } else {
        states_.push_back({zeros, zeros});
      }
    }
  }

  Tensor logits(const Tensor& previous) {
    Tensors features;
    Tensor fed = at::zeros({tokens_.own("output").size(1)});
    for (const Tensor& y : tokens_.target(previous).unbind()) {
      fed = reading_.wiring == "luong" ? luong_step(y, fed) : other_step(y);
      features.push_back(fed);
    }
    const Weights factor = tokens_.model.under("output_factor");
    return tokens_.logits(factor.has("weight") ? factor.affine(at::stack(features))
                                               : at::stack(features));
  }

 private:
  /// Appends the last state to `last`'s.
  Tensor sweep(const Weights& cell, const Tensor& rows, CellState& last) const {
    const int64_t gates = reading_.cell == "lstm" ? 4 : 3;
    const Tensor zeros = at::zeros({cell["input.weight"].size(0) / gates});
    CellState state{zeros, zeros};
    Tensors outputs;
    for (const Tensor& x : rows.unbind()) {
      state = cell_equations(reading_.cell, cell, cell.under("input").affine(x), state);
      outputs.push_back(state.output);
    }
    last.output = at::cat({last.output, state.output});
    if (state.memory.defined()) last.memory = at::cat({last.memory, state.memory});
    return at::stack(outputs);
  }

  void encode(const Weights& encoder, Tensor rows) {
    if (reading_.reversed) rows = at::cat({rows.slice(0, 0, -1).flip(0), rows.slice(0, -1)});
    for (int64_t layer = 0; layer < reading_.encoder_layers; ++layer) {
      CellState last{at::empty({0}), at::empty({0})};
      Tensors directions{sweep(encoder.under("forward", layer), rows, last)};
      if (reading_.bidirectional) {
        directions.push_back(sweep(encoder.under("backward", layer), rows.flip(0), last).flip(0));
      }
      rows = at::cat(directions, 1);
      finals_.push_back(last);
      summary_ = reading_.summary == "backward" ? directions[1][0] : last.output;
    }
    if (reading_.summary == "mean") summary_ = rows.mean(0);
    annotations_ = rows;
  }

  Tensor context(const Tensor& query) const {
    if (reading_.attention.score == "nothing") return at::empty({0});
    if (reading_.attention.score == "summary") return summary_;
    return attention_equations(reading_.attention, decoder_.under("attention"), query.unsqueeze(0),
                               annotations_)
        .context[0];
  }

  /// `side` is joined to the input.
  Tensor advance(const Weights& cell, int64_t layer, const Tensor& input, const Tensor& side = {}) {
    Tensor sum = cell.under("input").affine(input);
    if (side.defined()) sum = sum + decoder_["side_input.weight"].mv(side);
    states_[layer] = cell_equations(reading_.cell, cell, sum, states_[layer]);
    return states_[layer].output;
  }

  Tensor upper_layers(Tensor hidden) {
    for (int64_t layer = 1; layer < reading_.decoder_layers; ++layer) {
      hidden = advance(decoder_.under("cells", layer), layer, hidden);
    }
    return hidden;
  }

  Tensor read_out(const Tensors& parts) const {
    if (reading_.readout == "none") return parts[0];
    const Tensor t = decoder_.under("readout").affine(at::cat(parts));
    if (reading_.readout == "tanh") return t.tanh();
    return at::maximum(t.slice(0, 0, {}, 2), t.slice(0, 1, {}, 2));
  }

  Tensor luong_step(const Tensor& y, const Tensor& fed) {
    const Tensor h =
        upper_layers(advance(decoder_.under("cells", 0), 0, y, reading_.feeding ? fed : Tensor()));
    return read_out({h, context(h)});
  }

  Tensor other_step(const Tensor& y) {
    const Weights first = decoder_.under("cells", 0);
    if (reading_.wiring == "conditional") {
      const Tensor c = context(advance(first, 0, y));
      return read_out({upper_layers(advance(decoder_.under("second_cell"), 0, c)), c, y});
    }
    const Tensor before = states_.back().output;
    const Tensor c = context(before);
    const Tensor after = upper_layers(advance(first, 0, y, c));
    return read_out({reading_.reads_previous ? before : after, c, y});
  }

  const RnnReading& reading_;
  TokenEquations tokens_;
  Weights decoder_;
  Tensor annotations_, summary_;
  std::vector<CellState> finals_, states_;
};

void check_rnn(const RnnReading& reading) {
  CAPTURE(reading.keys);
  const auto model = scrambled_model(rnn_with(reading.keys));
  const Tensor expected = for_tiny_pairs([&](const Tensor& source, const Tensor& previous) {
    return RnnEquations(reading, Weights(*model), source).logits(previous);
  });
  check_value_and_gradients(*model, expected, [&] { return forced_logits(*model); });
}

TEST_CASE("Bahdanau's wiring follows his equations", "[rnn]") {
  check_rnn({.keys = "cell: bahdanau_gru, wiring: bahdanau, d_encoder: 8, summary: backward, "
                     "readout: maxout, readout_state: previous, d_readout: 5, output_rank: 7, "
                     "tie_embeddings: none",
             .cell = "bahdanau_gru",
             .wiring = "bahdanau",
             .summary = "backward",
             .readout = "maxout",
             .reads_previous = true});
  check_rnn(
      {.keys = "wiring: bahdanau, decoder_layers: 2, first_state: zeros, attention: {heads: 2}",
       .decoder_layers = 2,
       .attention = {"additive", 2},
       .wiring = "bahdanau",
       .first_state = "zeros"});
}

TEST_CASE("Luong's wiring follows his equations, with and without input feeding", "[rnn]") {
  check_rnn({.keys = "cell: lstm, layers: 2, bidirectional: false, reverse_source: true, "
                     "first_state: copy, hidden_bias: false, attention: {score: general}",
             .cell = "lstm",
             .encoder_layers = 2,
             .decoder_layers = 2,
             .bidirectional = false,
             .reversed = true,
             .attention = {"general"},
             .first_state = "copy"});
  check_rnn({.keys = "cell: lstm, first_state: copy, input_feeding: false, attention: {score: dot}",
             .cell = "lstm",
             .attention = {"dot"},
             .feeding = false,
             .first_state = "copy"});
  check_rnn({.keys = "encoder_layers: 2, tie_embeddings: all", .encoder_layers = 2});
}

TEST_CASE("the conditional wiring attends between two cells", "[rnn]") {
  check_rnn({.keys = "wiring: conditional, layer_norm: true, summary: mean",
             .wiring = "conditional",
             .summary = "mean"});
  check_rnn({.keys = "wiring: conditional, cell: lstm, decoder_layers: 2",
             .cell = "lstm",
             .decoder_layers = 2,
             .wiring = "conditional"});
}

TEST_CASE("without attention, one vector is every context or only the first state", "[rnn]") {
  check_rnn({.keys = "wiring: bahdanau, bidirectional: false, attention: {score: none}",
             .bidirectional = false,
             .attention = {"summary"},
             .wiring = "bahdanau"});
  check_rnn({.keys = "attention: {score: none}", .attention = {"summary"}});
  check_rnn(
      {.keys =
           "cell: lstm, bidirectional: false, reverse_source: true, first_state: copy, readout: "
           "none, tie_embeddings: none, attention: {score: none, fixed_vector: first_state}",
       .cell = "lstm",
       .bidirectional = false,
       .reversed = true,
       .attention = {"nothing"},
       .feeding = false,
       .first_state = "copy",
       .readout = "none"});
}

}  // namespace
}  // namespace attnlab::testing
