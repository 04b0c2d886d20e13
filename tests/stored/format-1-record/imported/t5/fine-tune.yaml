# To fine-tune, extend this file and add `data`.
vocab:
  model: vocab.model
model:
  encoder_layers: 2
  decoder_layers: 2
  d_model: 8
  d_ff: 8
  activation: geglu
  hidden_bias: false
  norm: pre
  norm_type: rms
  norm_eps: 1e-06
  positions: none
  tie_embeddings: input
  scale_embeddings: false
  scale_output: false
  start_token: zero
  dropout: 0.1
  activation_dropout: 0.1
  attention:
    score: dot
    heads: 2
    d_k: 4
    d_v: 4
    bias: false
    dropout: 0.1
    positions: t5
    buckets: 8
    max_distance: 11
  source_prefix: "a b"
train:
  init_from: .
  epochs: 1
  optimizer: {lr: 3.0e-4}
  schedule: {type: constant}
