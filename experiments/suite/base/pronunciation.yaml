# Words to their phones.
data: {corpus: g2p2020}
vocab: {decompose: true}
train:
  batch_sentences: 64
  optimizer: {type: adamw, weight_decay: 0.05}
  schedule: {type: linear, warmup: 100}
  validate_by: loss
  final: last
