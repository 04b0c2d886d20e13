about: Commands to sequences of actions; about 16,000 training pairs.
credit: >-
  SCAN is the work of Lake and Baroni (2018). The cutoff at 26 actions follows Newman, Hewitt, Liang
  and Manning (2020) and Csordás, Irie and Schmidhuber (2021).
licence: BSD.
addresses:
  /: https://raw.githubusercontent.com/brendenlake/SCAN/c4b756cbc010d75c912f16c42c8f15dc6b7e6c8f/
forms:
  simple:
    train: {file: simple_split/tasks_train_simple.txt, format: scan}
    dev: {hold_out: 500}
    test: {test: {file: simple_split/tasks_test_simple.txt, format: scan}}
  length:
    train: {file: length_split/tasks_train_length.txt, format: scan}
    dev: {hold_out: 500}
    test: {test: {file: length_split/tasks_test_length.txt, format: scan}}
  jump:
    train: {file: add_prim_split/tasks_train_addprim_jump.txt, format: scan}
    dev: {hold_out: 500}
    test: {test: {file: add_prim_split/tasks_test_addprim_jump.txt, format: scan}}
  cutoff26:
    train: {file: tasks.txt, format: scan, target_words: [1, 26]}
    dev: {hold_out: 0.1}
    test: {test: {file: tasks.txt, format: scan, target_words: [27, 48]}}
  # The same training lengths, but a random fifth of the longer pairs is dev, and the rest test.
  cutoff26_long_dev:
    train: {file: tasks.txt, format: scan, target_words: [1, 26]}
    dev: {file: simple_split/tasks_test_simple.txt, format: scan, target_words: [27, 48]}
    test: {test: {file: simple_split/tasks_train_simple.txt, format: scan, target_words: [27, 48]}}
defaults:
  vocab: {type: word}
  train: {validate_by: exact, validate_decode: {beam: 1}}
  evaluate: {metrics: [exact, wer], tokenize: none}
sha256:
  add_prim_split/tasks_test_addprim_jump.txt: 8147ae2651422c701162e174d9d66158daa57858a26b30317ac61797118ac7a5
  add_prim_split/tasks_train_addprim_jump.txt: e3c78485692e028eed4205e1b8b3fd0e785ef2c12d45b5b89204dadf5b239e23
  length_split/tasks_test_length.txt: 0760752ed34a75116ae11dcc1ee17526b7500060da1366540730fa24894d7db3
  length_split/tasks_train_length.txt: b034212dc7cf87ce62f3a067dd6ad49c4d5cd18d51d615d13825516bcb1ebbc2
  simple_split/tasks_test_simple.txt: 1fe1c8f5a19d0dc40e41bab94278f45f66f3dc415a978bd29855a23440610fc6
  simple_split/tasks_train_simple.txt: 941bb8a088c5f53ceff12fde902dc008933cf0c4203cc672c47b5f79d73262dd
  tasks.txt: d824c7d9e9149ba497e25f701981dac79954e04bf670d22e5c209f076ac6c89f
