# A first table on real data: a part of pronunciation.yaml, on Hungarian. No rate is set, so each
# system finds its own.
base:
  extends: base/pronunciation-gru.yaml
  data: {language: hun}
seeds: [1, 2, 3]
systems:
  gru:
    grid: {model.attention.score: [additive, none, scaled_dot, general]}
  gru-entmax15: {set: {model.attention.normalizer: entmax15}}
