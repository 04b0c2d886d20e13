#pragma once

#include <attnlab/layers/stack.h>
#include <attnlab/models/rnn_encoder.h>

#include <memory>

namespace attnlab {

/// What the wirings share: the first state, the loop over time, and the pieces of a step. Each
/// wiring's step is in rnn_wirings.cpp.
class RnnDecoder : public Layer {
 public:
  virtual State start(const RnnEncoding& source);

  /// Each hypothesis's next embedded tokens -> their features.
  Tensor forward(const Packed& embedded, State& state);

  /// The contexts of that call, if the state wants the alignment.
  static Tensor& contexts(State& state) { return state.alignment.switch_input; }

  /// Null without attention.
  Attention* attention() const { return attention_.get(); }

 protected:
  explicit RnnDecoder(const RnnSettings& settings);

  /// Ends a wiring's constructor. `token` is how much of the embedding its readout reads.
  void add_attention_and_readout(int64_t token);

  /// What a step leaves for `features`; both are [hypotheses, width].
  struct Step {
    Tensor output;
    Tensor context = {};
  };

  /// `token` is the first cell's product of the previous token, which is taken outside the loop.
  virtual Step step(const Tensor& token, State& state) = 0;

  /// All steps' rows -> the output layer's input. It too stays outside the loop.
  virtual Tensor features(const Step& steps, const Tensor& embedded) const = 0;

  /// Moves the lowest layer on, by its own cell or another, and returns its new output.
  Tensor advance(const Tensor& projected, State& state) const;
  Tensor advance(const Cell& cell, const Tensor& projected, State& state) const;
  Tensor advance_upper_layers(Tensor hidden, State& state) const;
  Tensor top_output(State& state) const;

  /// Attention's context, the fixed summary, or nothing.
  Tensor context_for(const Tensor& query, State& state);

  /// tanh or maxout of W [hidden; context; embedded], without those that are undefined.
  Tensor read_out(const Tensor& hidden, const Tensor& context, const Tensor& embedded = {}) const;

  /// A further input of the first cell, whose product is added to the token's.
  std::shared_ptr<Linear> add_side_input(int64_t width);

  const RnnSettings& settings() const { return settings_; }

 private:
  Tensor advance(const Cell& cell, int64_t layer, const Tensor& projected, State& state) const;
  Tensor& output_of(int64_t layer, State& state) const;
  Tensor& memory_of(int64_t layer, State& state) const;

  RnnSettings settings_;
  std::shared_ptr<Stack<Linear>> bridge_;
  std::shared_ptr<Stack<Cell>> cells_;
  std::shared_ptr<Attention> attention_;
  std::shared_ptr<Linear> readout_;
};

/// The decoder of `settings.wiring`.
std::shared_ptr<RnnDecoder> make_rnn_decoder(const RnnSettings& settings);

}  // namespace attnlab
