# Bahdanau et al. (2015): RNNencdec-50, the baseline without attention.
# Extend this file and add `data`, as tokenised text. See docs/papers.md.
extends: bahdanau2015.yaml
model:
  bidirectional: false        # paper
  summary: last               # paper
  attention:
    score: none               # paper
    fixed_vector: every_step  # paper
train:
  steps: 600000               # assumed: not checked against the paper
