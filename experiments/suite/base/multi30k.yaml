# Five passes over Multi30k's captions, English to German.
extends: ../../multi30k/data.yaml
vocab: {size: 3000}
model: {dropout: 0, tie_embeddings: all}
train:
  epochs: 5
  batch_tokens: 2048
  optimizer: {type: adamw, lr: 8e-3, weight_decay: 0.05}
  schedule: {type: linear, warmup: 300}
  validate_every: 2000
  checkpoint_every: 2000
  final: last
