# Do newer variants and blocks beat the 2017 Transformer, at equal size and tuning?
# Do entmax and `general` still lose once they are tuned?
base:
  extends: base/multi30k.yaml
  model: {layers: 2, d_model: 128, d_ff: 256, attention: {heads: 4}}
seeds: [1, 2, 3]
match_parameters: model.d_ff
tune:
  space: {train.optimizer.lr: [2.5e-3, 5e-3, 1e-2]}
  set: {train.epochs: 2, decode.beam: 1}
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
  transformer-sigmoid: {set: {model.attention.formula: sigmoid}}
  transformer-entmax15: {set: {model.attention.normalizer: entmax15}}
  gru:
    base:
      extends: base/multi30k.yaml
      model: {type: rnn, cell: gru, wiring: conditional, d_embed: 128, d_hidden: 128}
    baseline: gru-scaled_dot
    match_parameters: false
    grid: {model.attention.score: [scaled_dot, general]}
