# It sets only what keeps it small. The targets are long enough to raise the cap on an output.
seeds: [1, 2]
base:
  data: {train: {tsv: train.tsv}, dev: {tsv: dev.tsv}, test: {news: {tsv: news.tsv}}}
systems:
  gru: {set: {model: {type: rnn, d_embed: 4, d_hidden: 4}}}
  transformer: {set: {model: {layers: 1, d_model: 8, d_ff: 8}, train.steps: 20}}
