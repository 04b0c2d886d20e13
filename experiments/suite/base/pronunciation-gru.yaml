extends: pronunciation.yaml
model: {type: rnn, cell: gru, d_embed: 64, d_hidden: 128, dropout: 0.2}
train: {epochs: 14}
