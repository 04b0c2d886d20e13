# Which score, window and normalizer suit a monotonic task, in each architecture?
# Only the cross-attention varies.
title: Cross-attention for pronouncing words
base: base/pronunciation-gru.yaml
seeds: [1, 2, 3]
datasets:
  fre: {set: {data.language: fre}}
  gre: {set: {data.language: gre}}
  kor: {set: {data.language: kor}}
tune: auto
systems:
  gru:
    grid: {model.attention.score: [additive, none, scaled_dot, general, monotonic]}
  gru-local_m: {set: {model.attention: {window: local_m, radius: 3}}}
  gru-local_p: {set: {model.attention: {window: local_p, radius: 3}}}
  gru-sparsemax: {set: {model.attention.normalizer: sparsemax}}
  gru-entmax15: {set: {model.attention.normalizer: entmax15}}
  transformer:
    <<: &transformer {base: base/pronunciation-transformer.yaml, baseline: transformer-scaled_dot}
    grid: {model.attention.source.score: [scaled_dot, general, additive, monotonic]}
  transformer-local_m: {<<: *transformer, set: {model.attention: {window: local_m, radius: 3}}}
  transformer-local_p: {<<: *transformer, set: {model.attention: {window: local_p, radius: 3}}}
  transformer-sparsemax: {<<: *transformer, set: {model.attention.source.normalizer: sparsemax}}
  transformer-entmax15: {<<: *transformer, set: {model.attention.source.normalizer: entmax15}}
