# Csordás et al. (2021), "The Devil is in the Detail": the relative universal Transformer on SCAN.
# The values are from the authors' code, RobertCsordas/transformer_generalization at 38f2734.
published: {set: test, metric: exact, score: 100, source: Csordás et al. (2021)}
data:
  corpus: scan/cutoff26       # paper, its code
vocab:
  joint: false                # paper, its code
model:
  type: transformer           # paper, its code
  layers: 3                   # paper, its code
  share_layers: true          # paper, its code
  d_model: 128                # paper, its code
  d_ff: 256                   # paper, its code
  dropout: 0.1                # paper, its code
  input_dropout: 0            # paper, its code
  activation_dropout: 0.1     # paper, its code
  norm: post                  # paper, its code
  norm_eps: 1e-5              # paper, its code
  positions: none             # paper, its code
  tie_embeddings: output      # paper, its code
  scale_embeddings: false     # paper, its code
  output_bias: true           # paper, its code
  init: joint_xavier          # assumed: the nearest to its mix of Xavier and PyTorch's default
  attention:
    heads: 8                  # paper, its code
    positions: transformer_xl # paper, its code
    dropout: 0.1              # paper, its code
    source:
      bias: false             # paper, its code
train:
  steps: 50000                # paper, its code
  batch_sentences: 256        # paper, its code
  label_smoothing: 0          # paper, its code
  clip_norm: 5                # paper, its code
  optimizer:
    type: adam                # paper, its code
    lr: 1e-3                  # paper, its code
    betas: [0.9, 0.999]       # paper, its code
    eps: 1e-8                 # paper, its code
  schedule:
    type: constant            # paper, its code
  checkpoint_every: 2000      # assumed: it does not bear on the weights
  final: last                 # paper, its code
decode:
  beam: 1                     # paper, its code
