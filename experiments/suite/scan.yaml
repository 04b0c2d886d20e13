# Which position scheme generalises to outputs longer than any in training?
base: base/scan.yaml
seeds: [1, 2, 3, 4, 5]
tune:
  space: {train.optimizer.lr: [2e-3, 3e-3, 4.5e-3]}
  set: {train.steps: 4000}
systems:
  transformer-scaled_dot: {}
  transformer-relative:
    set: &relative {model.positions: none, model.attention: {positions: relative, max_distance: 24}}
  transformer-relative-unshared:
    baseline: transformer-relative
    set: {<<: *relative, model.share_layers: false}
  transformer:
    set: {model.positions: none}
    grid: {model.attention.positions: [rotary, alibi, t5]}
