# Each part of the plugins beside this file, in each architecture where it has a meaning.
base:
  data: &data {task: reverse, train_size: 1000, dev_size: 5, test_size: 5, max_words: 10, symbols: 6}
  vocab: &vocab {type: word}
  model: {layers: 1, d_model: 16, d_ff: 16, dropout: 0, attention: {heads: 2}}
  train: &train
    steps: 300
    batch_tokens: 160
    optimizer: {lr: 1e-2}
    schedule: {type: inverse_sqrt, warmup: 30}
    log_every: 4
  decode: &decode {beam: 3, max_length_extra: 4}

systems:
  transformer-parts:
    set:
      model.attention:
        heads: 2
        encoder: {score: old_centered, pull: 2, reach: 8, positions: old_sided}
        decoder: {normalizer: old_squared, positions: old_sided}
        source: {score: old_tiring, memory: 0.7, window: old_mirror, span: 3}
  transformer-fused:
    set:
      model.attention:
        {heads: 2, score: old_quick, normalizer: old_ordinary, positions: old_wave, source: {form: sum}}
  transformer-whole:
    set:
      model.attention:
        heads: 2
        encoder: {type: old_handmade, rectify: true}
        decoder: {type: old_handmade}
        source: {type: old_averaged, score: general}
  rnn-parts:
    base: &rnn
      data: *data
      vocab: *vocab
      model: {type: rnn, d_embed: 8, d_hidden: 16, dropout: 0}
      train: *train
      decode: *decode
    set: {model.attention: {score: old_centred, window: old_mirror, normalizer: old_squared}}
  rnn-state: {base: *rnn, set: {model: {wiring: conditional, attention: {score: old_tiring}}}}
  rnn-whole: {base: *rnn, set: {model: {wiring: bahdanau, attention: {type: old_handmade, heads: 2}}}}
