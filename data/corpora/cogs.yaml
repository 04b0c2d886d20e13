about: English sentences to logical forms; 24,155 training pairs. The set gen needs generalisation.
credit: COGS is the work of Kim and Linzen (2020).
licence: MIT.
addresses:
  /: https://raw.githubusercontent.com/najoungkim/COGS/165a7b669eade971fa47bf568a2e51925360fed8/data/
forms:
  cogs:
    train: {tsv: train.tsv}
    dev: {tsv: dev.tsv}
    test: {gen: {tsv: gen.tsv}, test: {tsv: test.tsv}}
defaults:
  vocab: {type: word}
  decode: &cap {max_length_ratio: 12}  # gen has targets of 480 words
  train: {validate_by: exact, validate_decode: {<<: *cap, beam: 1}}
  evaluate: {metrics: [exact, wer], tokenize: none}
sha256:
  dev.tsv: ab66388a309c7ac1ad210c781a6a0ce12281a9ef24619a12422a752cef61bc21
  gen.tsv: d013d9eee0bafc153f8decc85f42814ac97260f84964d980e1e2b84577b82361
  test.tsv: 68f8e51e9f6d9cd22d64efe68dd21d7ea5ba327e9a2359481030161aea757035
  train.tsv: 220b3804b562c0156ee986eff1bdd15c27e52142549362a64f57baf86e304c78
