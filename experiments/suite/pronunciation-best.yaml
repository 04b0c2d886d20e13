# One recipe for all ten languages, to set beside the task's baselines.
seeds: [1, 2, 3]
datasets:
  arm: {set: {data.language: arm}}
  bul: {set: {data.language: bul}}
  fre: {set: {data.language: fre}}
  geo: {set: {data.language: geo}}
  gre: {set: {data.language: gre}}
  hin: {set: {data.language: hin}}
  hun: {set: {data.language: hun}}
  ice: {set: {data.language: ice}}
  kor: {set: {data.language: kor}}
  lit: {set: {data.language: lit}}
tune:
  space: {train.optimizer.lr: [3e-3, 8e-3, 2e-2]}
  set: {train.epochs: 8}
base:
  extends: base/pronunciation.yaml
  model: {type: rnn, cell: lstm, d_embed: 64, d_hidden: 192, dropout: 0.3}
  train: {epochs: 26}
systems:
  lstm-additive: {}
