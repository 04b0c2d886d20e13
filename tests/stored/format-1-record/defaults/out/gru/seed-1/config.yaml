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
  type: rnn
  cell: gru
  layer_norm: false
  hidden_bias: true
  layers: 1
  d_embed: 4
  tie_embeddings: output
  scale_embeddings: true
  output_bias: true
  d_hidden: 4
  bidirectional: true
  d_encoder: 2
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
      d_score: 4
      window: none
      normalizer: softmax
  wiring: luong
  input_feeding: true
  copy: false
  first_state: bridge
  summary: last
  readout: tanh
  d_readout: 4
  dropout: 0.2
  output_dropout_on: both
  init: xavier
train:
  seed: 1
  epochs: 10.0
  batch_tokens: 4096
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
