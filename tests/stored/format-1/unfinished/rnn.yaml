extends: transformer.yaml
model: {type: rnn, d_embed: 8, d_hidden: 16, attention: {heads: 1}}
