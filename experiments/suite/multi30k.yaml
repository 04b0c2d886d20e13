# Do newer variants and blocks beat the 2017 Transformer, at equal size and tuning?
# Do entmax and `general` lose once they are tuned, and is an encoder needed?
title: Translating captions on Multi30k
base:
  extends: base/multi30k.yaml
  model: {layers: 2, d_model: 128, d_ff: 256, attention: {heads: 4}}
seeds: [1, 2, 3, 4, 5]
match_parameters: model.d_ff
tune:
  space: auto
  set: {train.epochs: 2.5, train.schedule.warmup: 150, evaluate.metrics: [loss]}
systems:
  transformer-scaled_dot: {}
  transformer:
    set: {model.positions: none}
    grid: {model.attention.positions: [relative, rotary]}
  transformer-pre_norm: {set: {model.norm: pre}}
  transformer-swiglu: {set: {model.activation: swiglu}}
  transformer-qk_norm: {set: {model.attention.qk_norm: true}}
  transformer-gate: {set: {model.attention.gate: channel}}
  transformer-differential: {set: {model.attention.differential: true}}
  transformer-talking_heads: {set: {model.attention.talking_heads: true}}
  transformer-value_residual: {set: {model.attention.value_residual: true}}
  # As its authors have it: with QK-norm, and a constant bias of -log(18), the usual length here.
  transformer-sigmoid:
    baseline: transformer-qk_norm
    set:
      model.attention: {qk_norm: true, formula: {name: sigmoid, constants: {scaling: 0, b: -2.9}}}
  transformer-entmax15: {set: {model.attention.normalizer: entmax15}}
  transformer-linear_encoder: {set: {model.attention.encoder.formula: linear}}
  # The decoder's first layer is a memory. It has no convolution, since no other system has one.
  transformer-hybrid:
    set:
      model.attention.decoder.pattern: [{formula: {name: gated_deltanet, constants: {taps: 1}}}, {}]
  decoder_alone: {set: {model: {type: decoder, layers: 4, prefix: full}}}
  gru:
    base:
      extends: base/multi30k.yaml
      model: {type: rnn, cell: gru, wiring: conditional, d_embed: 128, d_hidden: 128}
    baseline: gru-scaled_dot
    match_parameters: false
    grid: {model.attention.score: [scaled_dot, general]}
