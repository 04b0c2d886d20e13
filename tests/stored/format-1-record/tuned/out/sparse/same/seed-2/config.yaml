format: 1
data:
  task: copy
  train_size: 200
  dev_size: 10
  test_size: 20
  max_words: 5
  min_words: 3
  symbols: 5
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
  hidden_bias: true
  layers: 1
  d_embed: 4
  tie_embeddings: output
  scale_embeddings: true
  output_bias: true
  d_hidden: 8
  bidirectional: true
  d_encoder: 4
  reverse_source: false
  attention:
    source:
      type: standard
      score: additive
      heads: 1
      projections: false
      dropout: 0.0
      gate: none
      qk_norm: false
      d_score: 8
      window: none
      normalizer: sparsemax
  wiring: luong
  input_feeding: true
  copy: false
  first_state: bridge
  summary: last
  readout: tanh
  d_readout: 4
  dropout: 0.0
  init: xavier
train:
  seed: 2
  steps: 10
  batch_tokens: 128
  group_by_length: false
  micro_batch_tokens: 8192
  label_smoothing: 0.1
  smoothing_spread: others
  consistency: 0.0
  loss_per: token
  optimizer:
    type: adam
    lr: 0.002
    betas: [0.9, 0.999]
    eps: 1.0e-08
    weight_decay: 0.0
  schedule:
    type: constant
    warmup: 0
  clip_norm: 1.0
  clip_norm_of: all
  checkpoint_every: 500
  validate_every: 500
  validate_by: loss
  final: best
  log_every: 100
  init_from: /tmp/stored/tuned/out/gru/same/seed-2
decode:
  beam: 4
  length_penalty:
    alpha: 0.6
    type: gnmt
  coverage_penalty: 0.0
  stop_by: current
  min_length_ratio: 0.0
  max_length_ratio: 1.0
  max_length_extra: 50
evaluate:
  metrics: [bleu, chrf]
  tokenize: "13a"
  nfc: false
  subwords: none
  lowercase: false
