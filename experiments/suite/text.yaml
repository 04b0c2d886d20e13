# Which attention models running text best, at the training context and at four times that?
# No system has a convolution. One that tells near from far by itself has no rotary positions.
title: Language models on WikiText-2
seeds: [1, 2, 3]
tune: auto
match_parameters: model.d_ff
base:
  data: {corpus: wikitext-2, context: 128, test_contexts: [128, 512]}
  vocab: {size: 2000}
  model:
    type: decoder
    layers: 2
    d_model: 96
    d_ff: 320
    norm: pre
    positions: none
    dropout: 0
    tie_embeddings: all
    attention: {heads: 4}
  train:
    epochs: 1
    batch_tokens: 2048
    optimizer: {type: adamw, lr: 8e-3, weight_decay: 0.05}
    schedule: {type: linear, warmup: 150}
    validate_every: 1000
    final: last
systems:
  rotary: {set: &rotary {model.attention.positions: rotary}}
  alibi: {set: {model.attention.positions: alibi}}
  forgetting: {set: {model.attention.formula: forgetting}}
  stick_breaking: {set: {model.attention.formula: stick_breaking}}
  selective: {set: {<<: *rotary, model.attention.formula: selective}}
  scalable_softmax: {set: {<<: *rotary, model.attention.formula: scalable_softmax}}
  differential: {set: {<<: *rotary, model.attention.differential: true}}
  gate: {set: {<<: *rotary, model.attention.gate: channel}}
  gla: {set: {model.attention.formula: gla}}
  mamba2: {set: {model.attention.formula: {name: mamba2, constants: {taps: 1}}}}
  gated_deltanet: {set: {model.attention.formula: &delta {name: gated_deltanet, constants: {taps: 1}}}}
  hybrid: {set: {model.attention.pattern: [{formula: *delta}, {}]}}
