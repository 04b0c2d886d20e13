# The two systems whose published Multi30k scores attnlab is held to.
#
#   ./run study experiments/multi30k/published.yaml
seeds: [1, 2, 3]
baseline: gru-attention
systems:
  transformer-tiny: {base: transformer-tiny.yaml}
  gru-attention: {base: gru-attention.yaml}
