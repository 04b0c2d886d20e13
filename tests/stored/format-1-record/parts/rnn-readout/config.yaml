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
  cell: bahdanau_gru
  layer_norm: false
  hidden_bias: true
  layers: 1
  d_embed: 4
  tie_embeddings: none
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
      normalizer: softmax
  wiring: bahdanau
  copy: false
  first_state: bridge
  summary: last
  readout: tanh
  d_readout: 4
  readout_state: previous
  output_rank: 4
  dropout: 0.0
  init: xavier
train:
  seed: 1
  steps: 200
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
  clip_norm_of: no_embeddings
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
  coverage_penalty: 0.0
  stop_by: current
  min_length_ratio: 0.0
  max_length_ratio: 1.0
  max_length_extra: 4
evaluate:
  metrics: [bleu, chrf]
  tokenize: "13a"
  nfc: false
  subwords: none
  lowercase: false
