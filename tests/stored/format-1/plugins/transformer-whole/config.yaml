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
  type: transformer
  layers: 1
  d_model: 16
  d_ff: 16
  dropout: 0.0
  activation_dropout: 0.0
  norm: post
  final_norm: false
  norm_eps: 1.0e-06
  tie_embeddings: output
  scale_embeddings: true
  output_bias: false
  positions: sinusoidal
  sinusoids: interleaved
  attention:
    encoder:
      type: old_handmade
      heads: 2
      dropout: 0.0
      rectify: true
    decoder:
      type: old_handmade
      heads: 2
      dropout: 0.0
      rectify: false
    source:
      type: old_averaged
      score: general
      heads: 2
      projections: true
      kv_heads: 2
      d_k: 8
      d_v: 8
      bias: true
      dropout: 0.0
      window: none
      normalizer: softmax
  init: scaled_xavier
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
    betas: [0.9, 0.98]
    eps: 1.0e-09
    weight_decay: 0.0
  schedule:
    type: inverse_sqrt
    warmup: 30
  clip_norm: 0.0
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
