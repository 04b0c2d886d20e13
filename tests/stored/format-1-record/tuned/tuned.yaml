# Tuning, with a trial that diverges; data sets; and a system that starts from another.
seeds: [1, 2]
base:
  data: {task: reverse, train_size: 200, dev_size: 10, test_size: 20, max_words: 5, symbols: 5}
  vocab: {type: word}
  model: {type: rnn, d_embed: 4, d_hidden: 8, dropout: 0}
  train: {steps: 60, batch_tokens: 128}
datasets:
  backwards: {}
  same: {set: {data.task: copy}}
systems:
  gru: {tune: {space: {train.optimizer.lr: [1e-3, 3e-2, 1e9]}, set: {train.steps: 40}}}
  sparse: {set: {train: {init_from: gru, steps: 10}, model.attention.normalizer: sparsemax}}
