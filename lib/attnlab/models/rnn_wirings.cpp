// One step of each RNN decoder. y is the previous token's embedding, s the decoder's state and c
// the context. Every tensor is [hypotheses, width].
#include <attnlab/models/rnn_decoder.h>
#include <attnlab/ops/dropout.h>

namespace attnlab {
namespace {

/// A cell's product of [y; x] is the sum of one for y and one for x.
Tensor with_side(const Tensor& token, const Linear& side_input, const Tensor& side) {
  return ops::add_dropout(token, side_input.forward(side), 0);
}

/// Luong et al. (2015), section 3: the cell, then attention.
class LuongDecoder : public RnnDecoder {
 public:
  explicit LuongDecoder(const RnnSettings& settings) : RnnDecoder(settings) {
    if (settings.input_feeding) feed_input_ = add_side_input(settings.readout_width);
    add_attention_and_readout(0);
  }

  State start(const RnnEncoding& source) override {
    State state = RnnDecoder::start(source);
    if (feed_input_) {
      feed(state) = source.summary.new_zeros({source.summary.size(0), settings().readout_width});
    }
    return state;
  }

 private:
  Step step(const Tensor& token, State& state) override {
    // 3.3, input feeding: the cell also reads the previous attentional vector.
    const Tensor input = feed_input_ ? with_side(token, *feed_input_, feed(state)) : token;
    const Tensor hidden = advance_upper_layers(advance(input, state), state);  // h_t
    const Tensor context = context_for(hidden, state);                         // c_t, by (7)
    if (!feed_input_) return {hidden, context};
    const Tensor attentional = read_out(hidden, context);  // (5): tanh(W_c [c_t; h_t])
    feed(state) = ops::dropout(attentional, in_training(settings().feed_dropout));
    return {attentional};
  }

  Tensor features(const Step& steps, const Tensor& /*embedded*/) const override {
    return feed_input_ ? steps.output : read_out(steps.output, steps.context);  // (5)
  }

  Tensor& feed(State& state) const { return state.tensor(this, "feed", State::Per::hypothesis); }

  std::shared_ptr<Linear> feed_input_;
};

/// Bahdanau et al. (2015), section 3.1: attention from the previous state, then the cell.
class BahdanauDecoder : public RnnDecoder {
 public:
  explicit BahdanauDecoder(const RnnSettings& settings)
      : RnnDecoder(settings), context_input_(add_side_input(settings.context_width())) {
    add_attention_and_readout(settings.embeddings.width);
  }

 private:
  Step step(const Tensor& token, State& state) override {
    const Tensor previous = top_output(state);            // s_i-1
    const Tensor context = context_for(previous, state);  // c_i, by (5) and (6)
    const Tensor input = with_side(token, *context_input_, context);
    const Tensor hidden = advance_upper_layers(advance(input, state), state);  // f(s_i-1, y, c_i)
    return {settings().readout_reads_previous ? previous : hidden, context};
  }

  Tensor features(const Step& steps, const Tensor& embedded) const override {
    return read_out(steps.output, steps.context, embedded);  // (4): g(y, s_i, c_i)
  }

  std::shared_ptr<Linear> context_input_;
};

/// Sennrich et al. (2017), section 2, the conditional GRU: a cell, attention, a second cell.
class ConditionalDecoder : public RnnDecoder {
 public:
  explicit ConditionalDecoder(const RnnSettings& settings)
      : RnnDecoder(settings),
        second_cell_(register_module("second_cell",
                                     settings.cell(settings.context_width(), settings.width))) {
    add_attention_and_readout(settings.embeddings.width);
  }

 private:
  Step step(const Tensor& token, State& state) override {
    const Tensor proposal = advance(token, state);        // s'_j = GRU1(y, s_j-1)
    const Tensor context = context_for(proposal, state);  // c_j = ATT(C, s'_j)
    const Tensor hidden =                                 // s_j = GRU2(s'_j, c_j)
        advance(*second_cell_, second_cell_->project(context), state);
    return {advance_upper_layers(hidden, state), context};
  }

  Tensor features(const Step& steps, const Tensor& embedded) const override {
    return read_out(steps.output, steps.context, embedded);  // t_j, from s_j, c_j and y
  }

  std::shared_ptr<Cell> second_cell_;
};

}  // namespace

std::shared_ptr<RnnDecoder> make_rnn_decoder(const RnnSettings& settings) {
  using Wiring = RnnSettings::Wiring;
  if (settings.wiring == Wiring::luong) return std::make_shared<LuongDecoder>(settings);
  if (settings.wiring == Wiring::bahdanau) return std::make_shared<BahdanauDecoder>(settings);
  return std::make_shared<ConditionalDecoder>(settings);
}

}  // namespace attnlab
