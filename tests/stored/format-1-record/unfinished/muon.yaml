data: {task: reverse, train_size: 500, dev_size: 10, test_size: 10, max_words: 6, symbols: 5}
vocab: {type: word}
model: {layers: 1, d_model: 8, d_ff: 8, dropout: 0.1, attention: {heads: 2, qk_norm: true}}
train:
  steps: 600
  batch_tokens: 128
  optimizer: {type: muon, lr: 1e-2}
  schedule: {type: linear, warmup: 50}
  checkpoint_every: 300
  log_every: 10
