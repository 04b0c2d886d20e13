# Trains on outputs of up to 26 actions; dev and test have 27 to 48. The shape is half the width of
# Csordás et al.'s (2021). The rest was chosen on dev, with relative positions.
data: {corpus: scan/cutoff26_long_dev}
model:
  layers: 3
  share_layers: true
  d_model: 64
  d_ff: 128
  dropout: 0.1
  activation_dropout: 0.1
  attention: {heads: 4, dropout: 0.3}
train:
  steps: 8000
  batch_sentences: 32
  label_smoothing: 0
  clip_norm: 5
  optimizer: {betas: [0.9, 0.999]}
  schedule: {type: linear, warmup: 200}
  validate_every: 2000
  checkpoint_every: 2000
  final: last
decode: {beam: 1}
