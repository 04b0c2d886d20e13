# One pass over Canada's debates, English to French. Long pairs stay in, up to 120 pieces.
data: {corpus: hansards/days, max_length: 120}
vocab: {size: 4000}
model: {dropout: 0, tie_embeddings: all}
train:
  epochs: 1
  batch_tokens: 2048
  optimizer: {type: adamw, lr: 8e-3}
  schedule: {type: linear, warmup: 150}
  validate_every: 1000
  final: last
decode: {beam: 4, length_penalty: {type: power, alpha: 1}, max_length_ratio: 2, max_length_extra: 20}
evaluate: {metrics: [bleu, aer], align_by: posterior}
