# Does a fixed vector fail on long sentences, where attention holds? Which attention aligns best?
base:
  extends: base/hansards.yaml
  model: {type: rnn, cell: gru, wiring: conditional, d_embed: 128, d_hidden: 128}
seeds: [1, 2, 3]
length_groups: [10, 20, 30, 40, 50, 60]
tune:
  space: {train.optimizer.lr: [3e-3, 8e-3, 2e-2]}
  set: {train.epochs: 0.2, decode.beam: 1}
systems:
  gru:
    grid: {model.attention.score: [additive, none, scaled_dot]}
  transformer-scaled_dot:
    base:
      extends: base/hansards.yaml
      model: {layers: 2, d_model: 112, d_ff: 128, norm: pre, attention: {heads: 4}}
