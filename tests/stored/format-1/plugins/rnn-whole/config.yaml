format: 1
data:
  task: reverse
  train_size: 1000
  dev_size: 5
  test_size: 5
  max_words: 10
  min_words: 3
  symbols: 6
  seed: 1
  max_length: 256
vocab:
  type: word
  size: 8000
  joint: true
model:
  type: rnn
  cell: gru
  layer_norm: false
  layers: 1
  d_embed: 8
  tie_embeddings: output
  scale_embeddings: true
  output_bias: true
  d_hidden: 16
  bidirectional: true
  d_encoder: 8
  reverse_source: false
  attention:
    source:
      type: old_handmade
      heads: 2
      dropout: 0.0
      rectify: false
  wiring: bahdanau
  first_state: bridge
  summary: last
  readout: tanh
  d_readout: 8
  readout_state: current
  dropout: 0.0
  init: xavier
train:
  seed: 1
  steps: 300
  batch_tokens: 160
  group_by_length: false
  micro_batch_tokens: 8192
  label_smoothing: 0.1
  smoothing_spread: others
  consistency: 0.0
  loss_per: token
  optimizer:
    type: adam
    lr: 0.01
    betas: [0.9, 0.999]
    eps: 1.0e-08
    weight_decay: 0.0
  schedule:
    type: inverse_sqrt
    warmup: 30
  clip_norm: 1.0
  checkpoint_every: 500
  validate_every: 500
  validate_by: loss
  final: best
  log_every: 4
decode:
  beam: 3
  length_penalty:
    alpha: 0.6
    type: gnmt
  max_length_ratio: 1.0
  max_length_extra: 4
evaluate:
  tokenize: "13a"
  lowercase: false
