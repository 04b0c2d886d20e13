# The defaults of run format 1, whose folders do not say which of their values the user gave. This
# describes stored runs, so it stays as it is when a default changes. Of the rules that hold, the last
# one with a key counts; * is any text. Values are spelled as config.yaml has them. A key that is not listed counts
# as given, so a change to its default needs a rule here. Those are the widths that follow others, and
# `max_distance`.
- when: {}
  defaults:
    format: 1
    data.*.format: auto
    data.*.source_column: "1"
    data.*.target_column: "2"
    data.dev_size: 200
    data.max_length: 256
    data.max_words: 12
    data.min_words: 3
    data.seed: 1
    data.symbols: 20
    data.test_size: 500
    data.train_size: 20000
    vocab.decompose: false
    vocab.joint: true
    vocab.size: 8000
    vocab.tags: false
    vocab.type: bpe
    model.copy: false
    model.hidden_bias: true
    model.scale_embeddings: true
    model.tie_embeddings: output
    model.attention.*.alibi_slopes: geometric
    model.attention.*.bias: true
    model.attention.*.buckets: 32
    model.attention.*.clamp_centre: true
    model.attention.*.differential: false
    model.attention.*.dropout: 0.0
    model.attention.*.gate: none
    model.attention.*.k: 8
    model.attention.*.locations: 256
    model.attention.*.noise: 1.0
    model.attention.*.normalizer: softmax
    model.attention.*.offset: -1.0
    model.attention.*.positions: none
    model.attention.*.qk_norm: false
    model.attention.*.radius: 10
    model.attention.*.rotary_base: 10000.0
    model.attention.*.scale: 10.0
    model.attention.*.talking_heads: false
    model.attention.*.type: standard
    model.attention.*.value_residual: false
    model.attention.*.window: none
    train.average_last: 5
    train.batch_tokens: 4096
    train.checkpoint_every: 500
    train.clip_norm_of: all
    train.consistency: 0.0
    train.final: best
    train.group_by_length: false
    train.label_smoothing: 0.1
    train.log_every: 100
    train.loss_per: token
    train.micro_batch_tokens: 8192
    train.optimizer.momentum: 0.95
    train.optimizer.rho: 0.95
    train.optimizer.type: adam
    train.optimizer.weight_decay: 0.0
    train.schedule.every_epochs: 1.0
    train.schedule.factor: 0.5
    train.schedule.patience: 2
    train.schedule.type: constant
    train.schedule.warmup: 0
    train.seed: 1
    train.smoothing_spread: others
    train.validate_by: loss
    decode.beam: 4
    "*decode.coverage_penalty": 0.0
    "*decode.length_penalty.alpha": 0.6
    "*decode.length_penalty.type": gnmt
    "*decode.max_length_extra": 50
    "*decode.max_length_ratio": 1.0
    "*decode.min_length_ratio": 0.0
    "*decode.stop_by": current
    evaluate.align_by: weights
    evaluate.lowercase: false
    evaluate.metrics: [bleu, chrf]
    evaluate.nfc: false
    evaluate.subwords: none
    evaluate.tokenize: "13a"
- when: {model.type: transformer}
  defaults:
    model.activation: relu
    model.activation_dropout: 0.0
    model.d_ff: 2048
    model.d_model: 512
    model.dropout: 0.1
    model.final_norm: false
    model.init: scaled_xavier
    model.layer_order: cycle
    model.layer_sets: 1
    model.layers: 6
    model.max_positions: 1024
    model.norm: post
    model.norm_eps: 1.0e-06
    model.norm_type: layer
    model.output_bias: false
    model.positions: sinusoidal
    model.scale_output: false
    model.share_layers: false
    model.sinusoids: interleaved
    model.start_token: end
    model.type: transformer
    model.attention.*.heads: 8
    model.attention.*.projections: true
    model.attention.*.score: scaled_dot
    train.clip_norm: 0.0
    train.optimizer.betas: [0.9, 0.98]
    train.optimizer.eps: 1.0e-09
    train.optimizer.lr: 0.0005
    train.steps: 100000
- when: {model.type: rnn}
  defaults:
    model.bidirectional: true
    model.cell: gru
    model.d_embed: 256
    model.d_hidden: 256
    model.dropout: 0.2
    model.first_state: bridge
    model.init: xavier
    model.init_range: 0.1
    model.input_feeding: true
    model.layer_norm: false
    model.layers: 1
    model.output_bias: true
    model.output_dropout_on: both
    model.readout: tanh
    model.readout_state: current
    model.reverse_source: false
    model.summary: last
    model.wiring: luong
    model.attention.*.fixed_vector: every_step
    model.attention.*.heads: 1
    model.attention.*.score: additive
    train.clip_norm: 1.0
    train.epochs: 10.0
    train.optimizer.betas: [0.9, 0.999]
    train.optimizer.eps: 1.0e-08
    train.optimizer.lr: 0.002
- when: {data.task: grammar}
  defaults: {data.max_words: 30, data.min_words: 4}
- when: {model.norm: pre}
  defaults: {model.final_norm: true}
- when: {model.type: rnn, model.attention.source.heads: "1"}
  defaults: {model.attention.source.projections: false}
- when: {model.type: transformer, train.optimizer.type: [adam, adamw, muon]}
  defaults: {train.schedule.type: noam}
- when: {train.optimizer.type: [adamw, muon]}
  defaults: {train.optimizer.weight_decay: 0.01}
- when: {train.optimizer.type: [adadelta, sgd]}
  defaults: {train.optimizer.lr: 1.0, train.optimizer.eps: 1.0e-06}
- when: {train.schedule.type: [noam, inverse_sqrt]}
  defaults: {train.schedule.warmup: 4000}
- when: {train.schedule.type: noam}
  defaults: {train.optimizer.lr: null}
- when: {decode.length_penalty.type: power}
  defaults: {decode.length_penalty.alpha: 1.0}
- when: {train.validate_decode.length_penalty.type: power}
  defaults: {train.validate_decode.length_penalty.alpha: 1.0}
- when: {data.corpus: [cogs, conll2017*, g2p2020, scan*]}
  defaults: {train.validate_by: exact, train.validate_decode.beam: 1, evaluate.metrics: [exact, wer]}
- when: {data.corpus: cogs}
  defaults: {vocab.type: word, evaluate.tokenize: none, "*decode.max_length_ratio": 8.0, "*decode.max_length_extra": 30}
- when: {data.corpus: conll2017*}
  defaults: {vocab.type: char, vocab.tags: true, evaluate.metrics: [exact, cer], "*decode.max_length_extra": 30}
- when: {data.corpus: g2p2020}
  defaults: {vocab.joint: false, vocab.type: char, vocab.target_type: word, "*decode.max_length_ratio": 3.0, "*decode.max_length_extra": 10}
- when: {data.corpus: hansards*}
  defaults: {evaluate.metrics: [aer, bleu, chrf], evaluate.tokenize: none, decode.max_length_ratio: 2.0, decode.max_length_extra: 20}
- when: {data.corpus: scan*}
  defaults: {vocab.type: word, evaluate.tokenize: none, "*decode.max_length_ratio": 0.0, "*decode.max_length_extra": 60}
