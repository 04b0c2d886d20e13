# The conditional GRU of LIUM-CVC at WMT 2017, trained to the end: see docs/results.md.
# The widths and the wiring are theirs. The dropout and the `train` section are ours, checked on dev.
extends: data.yaml
model:
  type: rnn
  cell: gru
  wiring: conditional
  layer_norm: true
  d_embed: 128
  d_hidden: 256
  d_encoder: 256
  summary: mean
  dropout: 0.4
  embedding_dropout: 0.3
  tie_embeddings: all
  attention: {score: additive}
train:
  epochs: 44
  batch_tokens: 2048
  label_smoothing: 0.1
  optimizer: {type: adamw, lr: 3e-3, weight_decay: 0.1}
  schedule: {type: linear, warmup: 200}
  final: last
