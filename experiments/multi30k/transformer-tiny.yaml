# Transformer-Tiny (Wu et al., 2021), trained to the end: see docs/results.md.
# The shape is the paper's. The dropout and the `train` section are ours, checked on dev.
extends: data.yaml
model:
  type: transformer
  layers: 4
  d_model: 128
  d_ff: 256
  dropout: 0.2
  tie_embeddings: all
  attention: {score: scaled_dot, heads: 4}
train:
  epochs: 40
  batch_tokens: 4096
  label_smoothing: 0.1
  consistency: 3
  optimizer: {type: adamw, lr: 5e-3, weight_decay: 0.05}
  schedule: {type: linear, warmup: 800}
  final: last
