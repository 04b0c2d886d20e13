# Every variant that is newer than the first release at least once, and a formula of its own.
base:
  data: &data {task: reverse, train_size: 1000, dev_size: 5, test_size: 5, max_words: 10, symbols: 6}
  vocab: &vocab {type: word}
  model: {layers: 1, d_model: 8, d_ff: 8, dropout: 0, attention: {heads: 2}}
  train: &train
    steps: 200
    batch_tokens: 160
    optimizer: {lr: 1e-2}
    schedule: {type: inverse_sqrt, warmup: 30}
    log_every: 4
  decode: &decode {beam: 3, max_length_extra: 4}

systems:
  formula:
    grid:
      model.attention.formula: [soft_cap, scalable_softmax, sigmoid, relu, sink, softmax_plus_one,
                                softpick, stick_breaking, forgetting, cope, dilated, global]
  own-formula:
    set:
      model.attention.formula:
        parameters: {s: {per: head, init: 0.43}}
        tokens: {f: {bias: 2}}
        visible: abs(j - i) <= 6 or j == 0
        score: s * log(n + 1) * z + sum_after(logsigmoid(f[j]))
        weights: sigmoid(z - log(n))
  normalizer:
    grid: {model.attention.normalizer: [entmax_learned]}
  topk: {set: {model.attention: {normalizer: topk, k: 3}}}
  monotonic: {set: {model.attention.source: {score: monotonic, noise: 0.5}}}
  local-m-clamped: {set: {model.attention: {window: local_m, radius: 2}}}
  t5-positions:
    set:
      model:
        {positions: none, norm: pre, norm_type: rms, scale_output: true, start_token: zero,
         hidden_bias: false, source_prefix: a b, attention: {positions: t5, buckets: 8, max_distance: 6}}
  alibi-interleaved:
    set:
      model:
        {d_model: 12, positions: none, attention: {positions: alibi, heads: 3, alibi_slopes: interleaved}}
  gate:
    grid: {model.attention.gate: [head, channel]}
  qk-norm: {set: {model.attention.qk_norm: true}}
  differential: {set: {model.attention.differential: true}}
  talking-heads: {set: {model.attention.talking_heads: true}}
  value-residual: {set: {model.layers: 2, model.attention.value_residual: true}}
  latent: {set: {model.attention.kv_rank: 4}}
  latent-rotary: {set: {model: {positions: none, attention: {kv_rank: 4, positions: rotary}}}}
  copy: {set: {model.copy: true}}
  activation:
    grid: {model.activation: [gelu, silu, swiglu, geglu]}
  shared-layers:
    set: {model: {layers: 4, share_layers: true, layer_sets: 2, layer_order: cycle_reverse, norm: pre}}
  muon: {set: {train.optimizer.type: muon, model.init: joint_xavier}}
  search:
    set:
      model.init: kaiming
      decode: {coverage_penalty: 0.2, stop_by: longest, min_length_ratio: 0.5}

  rnn-monotonic:
    base: &rnn
      data: *data
      vocab: *vocab
      model: {type: rnn, d_embed: 4, d_hidden: 8, dropout: 0}
      train: *train
      decode: *decode
    set: {model.attention.score: monotonic}
  rnn-copy: {base: *rnn, set: {model.copy: true}}
  rnn-formula: {base: *rnn, set: {model.attention: {formula: sigmoid, gate: channel}}}
  rnn-latent:
    base: *rnn
    set: {model.attention: {score: scaled_dot, heads: 2, kv_rank: 4, qk_norm: true, normalizer: topk, k: 3}}
  rnn-readout:
    base: *rnn
    set:
      model:
        {cell: bahdanau_gru, wiring: bahdanau, readout_state: previous, output_rank: 4, tie_embeddings: none}
      train: {clip_norm_of: no_embeddings}
