# A first table on real data: a part of pronunciation.yaml, on Hungarian.
base:
  extends: base/pronunciation-gru.yaml
  data: {language: hun}
seeds: [1, 2, 3]
tune:
  space: {train.optimizer.lr: [3e-3, 8e-3, 2e-2]}
  set: {train.epochs: 8}
systems:
  gru:
    grid: {model.attention.score: [additive, none, scaled_dot, general]}
  gru-entmax15: {set: {model.attention.normalizer: entmax15}}
