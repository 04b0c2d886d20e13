# How far can one core go in 20 minutes?
seeds: [1, 2, 3]
tune:
  space: {train.optimizer.weight_decay: [0.01, 0.05, 0.25]}
  set: {train.epochs: 12}
base:
  extends: ../multi30k/transformer-tiny.yaml
  vocab: {size: 5000}
  model:
    d_ff: 192
    activation: swiglu
    positions: none
    attention: {positions: rotary, qk_norm: true, talking_heads: true}
  train:
    epochs: 23
    batch_tokens: 2048
    optimizer: {type: muon, lr: 4e-3}
    schedule: {warmup: 300}
    validate_every: 1000
systems:
  transformer-best: {}
