format: 1
vocab:
  model: [/tmp/stored/imported/t5/vocab.model]
model:
  type: transformer
  encoder_layers: 2
  decoder_layers: 2
  d_model: 8
  share_layers: false
  d_ff: 8
  activation: geglu
  activation_dropout: 0.1
  hidden_bias: false
  dropout: 0.1
  norm: pre
  norm_type: rms
  final_norm: true
  norm_eps: 1.0e-06
  tie_embeddings: input
  scale_embeddings: false
  output_bias: false
  scale_output: false
  start_token: zero
  positions: none
  attention:
    encoder:
      type: standard
      score: dot
      positions: t5
      heads: 2
      projections: true
      kv_heads: 2
      d_k: 4
      d_v: 4
      bias: false
      dropout: 0.1
      gate: none
      value_residual: false
      qk_norm: false
      talking_heads: false
      differential: false
      buckets: 8
      max_distance: 11
      window: none
      normalizer: softmax
    decoder:
      type: standard
      score: dot
      positions: t5
      heads: 2
      projections: true
      kv_heads: 2
      d_k: 4
      d_v: 4
      bias: false
      dropout: 0.1
      gate: none
      value_residual: false
      qk_norm: false
      talking_heads: false
      differential: false
      buckets: 8
      max_distance: 11
      window: none
      normalizer: softmax
    source:
      type: standard
      score: dot
      heads: 2
      projections: true
      kv_heads: 2
      d_k: 4
      d_v: 4
      bias: false
      dropout: 0.1
      gate: none
      qk_norm: false
      talking_heads: false
      differential: false
      window: none
      normalizer: softmax
  copy: false
  init: scaled_xavier
  source_prefix: "a b"
train:
  seed: 1
  steps: 100000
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
  max_length_ratio: 1.0
  max_length_extra: 50
evaluate:
  metrics: [bleu, chrf]
  tokenize: "13a"
  nfc: false
  subwords: none
  lowercase: false
