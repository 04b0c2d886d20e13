# Which position scheme generalises to outputs longer than any in training?
title: Outputs longer than in training on SCAN
base: base/scan.yaml
seeds: [1, 2, 3, 4, 5]
tune: auto
systems:
  transformer-scaled_dot: {}
  transformer-relative:
    set: &relative {model.positions: none, model.attention: {positions: relative, max_distance: 24}}
  transformer-relative-unshared:
    baseline: transformer-relative
    set: {<<: *relative, model.share_layers: false}
  transformer:
    set: {model.positions: none}
    grid: {model.attention.positions: [rotary, alibi, alibi_directed, t5]}
