# Every part of a model at least once. Sentences are longer than each radius and max_distance.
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
  transformer-scaled-dot: {}
  transformer-dot: {set: {model: {norm: pre, sinusoids: halves, attention: {score: dot}}}}
  transformer-general: {set: {model.attention: {score: general, heads: 2, d_k: 6, d_v: 10}}}
  transformer-additive: {set: {model.attention: {score: additive, heads: 2, d_score: 6}}}
  transformer-cosine: {set: {model.attention: {score: cosine, heads: 2, scale: 5, bias: false}}}
  transformer-uniform: {set: {model: {tie_embeddings: none, attention: {score: uniform}}}}
  transformer-location: {set: {model.attention.source: {score: location, locations: 12}}}
  transformer-coverage: {set: {model.attention.source.score: coverage}}
  transformer-sliding: {set: {model.attention: {window: sliding, heads: 2, radius: 2}}}
  transformer-local-m: {set: {model.attention: {window: local_m, heads: 2, radius: 3}}}
  transformer-local-p: {set: {model.attention: {window: local_p, heads: 2, radius: 3}}}
  transformer-sparsemax: {set: {model.attention.normalizer: sparsemax}}
  transformer-entmax15: {set: {model.attention.normalizer: entmax15}}
  transformer-relative:
    set: {model: {positions: none, attention: {positions: relative, max_distance: 3}}}
  transformer-rotary:
    set: {model: {positions: none, attention: {positions: rotary, rotary_base: 100}}}
  transformer-alibi: {set: {model: {positions: none, attention: {positions: alibi, heads: 4}}}}
  transformer-learned:
    set: {model: {positions: learned, max_positions: 64, tie_embeddings: all, output_bias: true}}
  transformer-kv-heads: {set: {model.attention: {heads: 4, kv_heads: 2}}}
  transformer-per-layer:
    set:
      model:
        layers: 2
        norm: pre
        final_norm: false
        attention:
          encoder:
            layers:
              1: {score: additive, positions: rotary, window: sliding, radius: 2}
              2: {score: uniform, positions: alibi, normalizer: entmax15}
          decoder:
            layers:
              1: {score: general, positions: rotary, heads: 4, kv_heads: 1}
              2: {score: cosine, positions: relative, max_distance: 2, normalizer: sparsemax}
          source:
            layers:
              1: {projections: false}
              2: {score: coverage, window: local_p, radius: 4, normalizer: entmax15}

  rnn-additive:
    base: &rnn
      data: *data
      vocab: *vocab
      model: {type: rnn, d_embed: 8, d_hidden: 16, dropout: 0}
      train: *train
      decode: *decode
  rnn-lstm-general-local-p:
    base: *rnn
    set:
      model:
        {cell: lstm, layers: 2, bidirectional: false, reverse_source: true, first_state: copy,
         attention: {score: general, window: local_p, radius: 3}}
  rnn-dot-local-m:
    base: *rnn
    set: {model: {input_feeding: false, attention: {score: dot, window: local_m, radius: 3}}}
  rnn-location:
    base: *rnn
    set: {model: {first_state: zeros, attention: {score: location, locations: 12}}}
  rnn-coverage: {base: *rnn, set: {model: {summary: mean, attention: {score: coverage}}}}
  rnn-uniform: {base: *rnn, set: {model.attention.score: uniform}}
  rnn-kv-heads:
    base: *rnn
    set: {model.attention: {score: scaled_dot, heads: 4, kv_heads: 2, normalizer: entmax15}}
  rnn-bahdanau:
    base: *rnn
    set:
      model:
        {wiring: bahdanau, cell: bahdanau_gru, summary: backward, readout: maxout,
         readout_state: previous}
  rnn-bahdanau-stack:
    base: *rnn
    set:
      model:
        {wiring: bahdanau, cell: lstm, layers: 2, layer_norm: true,
         attention: {score: cosine, normalizer: sparsemax}}
  rnn-conditional: {base: *rnn, set: {model: {wiring: conditional, layer_norm: true}}}
  rnn-conditional-stack:
    base: *rnn
    set: {model: {wiring: conditional, cell: lstm, layers: 2, attention: {score: coverage}}}
  rnn-none-every-step: {base: *rnn, set: {model: {wiring: bahdanau, attention: {score: none}}}}
  rnn-none-first-state:
    base: *rnn
    set:
      model:
        {cell: lstm, d_embed: 16, readout: none, attention: {score: none, fixed_vector: first_state}}
