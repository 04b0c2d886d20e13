# Does a fixed vector fail on long sentences, where attention holds? Which attention aligns best?
title: Long sentences and word links on Hansards
base:
  extends: base/hansards.yaml
  model: {type: rnn, cell: gru, wiring: conditional, d_embed: 128, d_hidden: 128}
seeds: [1, 2, 3]
tune: auto
length_groups: [10, 20, 30, 40, 50, 60]
systems:
  gru:
    label: GRU
    grid: {model.attention.score: [additive, none, scaled_dot]}
  transformer-scaled_dot:
    label: Transformer
    base:
      extends: base/hansards.yaml
      model: {layers: 2, d_model: 112, d_ff: 128, norm: pre, attention: {heads: 4}}
