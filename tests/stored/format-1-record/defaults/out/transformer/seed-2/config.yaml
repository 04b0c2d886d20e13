format: 1
data:
  train:
    tsv: /tmp/stored/defaults/train.tsv
    source_column: "1"
    target_column: "2"
    header: false
  dev:
    tsv: /tmp/stored/defaults/dev.tsv
    source_column: "1"
    target_column: "2"
    header: false
  test:
    news:
      tsv: /tmp/stored/defaults/news.tsv
      source_column: "1"
      target_column: "2"
      header: false
  max_length: 256
vocab:
  type: bpe
  size: 8000
  joint: true
  tags: false
  decompose: false
model:
  type: transformer
  layers: 1
  d_model: 8
  d_ff: 8
  activation: relu
  activation_dropout: 0.0
  hidden_bias: true
  dropout: 0.1
  norm: post
  norm_type: layer
  final_norm: false
  norm_eps: 1.0e-06
  tie_embeddings: output
  scale_embeddings: true
  output_bias: false
  scale_output: false
  start_token: end
  positions: sinusoidal
  sinusoids: interleaved
  attention:
    encoder:
      type: standard
      score: scaled_dot
      positions: none
      heads: 8
      projections: true
      kv_heads: 8
      d_k: 1
      d_v: 1
      bias: true
      dropout: 0.0
      gate: none
      value_residual: false
      qk_norm: false
      talking_heads: false
      differential: false
      window: none
      normalizer: softmax
    decoder:
      type: standard
      score: scaled_dot
      positions: none
      heads: 8
      projections: true
      kv_heads: 8
      d_k: 1
      d_v: 1
      bias: true
      dropout: 0.0
      gate: none
      value_residual: false
      qk_norm: false
      talking_heads: false
      differential: false
      window: none
      normalizer: softmax
    source:
      type: standard
      score: scaled_dot
      heads: 8
      projections: true
      kv_heads: 8
      d_k: 1
      d_v: 1
      bias: true
      dropout: 0.0
      gate: none
      qk_norm: false
      talking_heads: false
      differential: false
      window: none
      normalizer: softmax
  copy: false
  init: scaled_xavier
train:
  seed: 2
  steps: 20
  batch_tokens: 4096
  group_by_length: false
  micro_batch_tokens: 8192
  label_smoothing: 0.1
  smoothing_spread: others
  consistency: 0.0
  loss_per: token
  optimizer:
    type: adam
    lr: 0.005590169943749474
    betas: [0.9, 0.98]
    eps: 1.0e-09
    weight_decay: 0.0
  schedule:
    type: noam
    warmup: 4000
  clip_norm: 0.0
  checkpoint_every: 500
  validate_every: 500
  validate_by: loss
  final: best
  log_every: 100
decode:
  beam: 4
  length_penalty:
    alpha: 0.6
    type: gnmt
  coverage_penalty: 0.0
  stop_by: current
  min_length_ratio: 0.0
  max_length_ratio: 1.3
  max_length_extra: 71
evaluate:
  metrics: [bleu, chrf]
  tokenize: "13a"
  nfc: false
  subwords: none
  lowercase: false
