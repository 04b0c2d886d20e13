# Grazzi et al. (2025), "Unlocking State-Tracking in Linear RNNs Through Negative Eigenvalues": parity.
# The values are from the authors' code, automl/unlocking_state_tracking at df8f840.
published: {set: test, metric: exact, score: 100, source: "Grazzi et al. (2025), as the best of three seeds on 20 times the examples"}
data:
  task: parity                # paper, its code
  min_words: 2                # paper, its code: 3 tokens, with the answer
  max_words: 39               # paper, its code: 40 tokens
  test_min_words: 39          # paper, its code: 40 tokens
  test_max_words: 255         # paper, its code: 256 tokens
  train_size: 5120000         # paper, its code
  test_size: 8192             # paper, its code
model:
  type: decoder               # paper, its code
  layers: 2                   # paper, its code
  d_model: 128                # paper, its code
  d_ff: 512                   # paper, its code
  activation: swiglu          # paper, its code
  dropout: 0                  # paper, its code
  norm: pre                   # paper, its code
  norm_type: rms              # paper, its code
  positions: none             # paper, its code
  tie_embeddings: input       # paper, its code: the output layer has its own matrix
  scale_embeddings: false     # paper, its code
  hidden_bias: false          # paper, its code
  init: gpt2                  # assumed: as its code, but for a deviation of 0.016 in the memories
  attention:
    heads: 4                  # paper, its code
    bias: false               # paper, its code
    formula:
      name: deltanet          # paper, its code
      constants:
        beta_max: 2           # paper, its code
train:
  steps: 20000                # paper, its code
  batch_sentences: 256        # paper, its code
  label_smoothing: 0          # paper, its code
  clip_norm: 0                # paper, its code
  optimizer:
    type: adam                # paper, its code: AdamW with no decay
    lr: 1e-3                  # paper, its code
    betas: [0.9, 0.999]       # paper, its code
    eps: 1e-8                 # paper, its code
  schedule:
    type: cosine              # paper, its code
    warmup: 2000              # paper, its code
    floor: 0.001              # paper, its code
  checkpoint_every: 1000      # assumed: it does not bear on the weights
  final: last                 # paper, its code
decode:
  beam: 1                     # paper, its code
