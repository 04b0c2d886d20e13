# A study with a grid and several seeds, so that its results hold tests over seeds and sentences.
seeds: [1, 2]
base:
  data: {task: reverse, train_size: 300, dev_size: 10, test_size: 40, max_words: 6, symbols: 5}
  vocab: {type: word}
  model: {type: rnn, d_embed: 4, d_hidden: 8, dropout: 0}
  train: {steps: 150, batch_tokens: 128, optimizer: {lr: 2e-2}, log_every: 50}
systems:
  gru:
    grid: {model.attention.score: [dot, additive]}
