about: A lemma and tags to the inflected form; 10,000 (high) or 1,000 (medium) training pairs.
credit: >-
  CoNLL-SIGMORPHON 2017's task 1 is the work of Cotterell and colleagues (2017), from UniMorph.
licence: Its repository states none.
addresses:
  /: https://raw.githubusercontent.com/sigmorphon/conll2017/519bb1677a7c747b3863d37069ffd395062288d8/
languages: [finnish, german, navajo, turkish]
forms:
  high:
    train: {tsv: "all/task1/{language}-train-high", tags_column: 3}
    dev: &dev {tsv: "all/task1/{language}-dev", tags_column: 3}
    test: &test {test: {tsv: "answers/task1/{language}-uncovered-test", tags_column: 3}}
  medium:
    train: {tsv: "all/task1/{language}-train-medium", tags_column: 3}
    dev: *dev
    test: *test
defaults:
  vocab: {type: char, tags: true}
  train: {validate_by: exact, validate_decode: {beam: 1}}
  evaluate: {metrics: [exact, cer]}
sha256:
  all/task1/finnish-dev: dd31327aefec2e8862f19df3bc4a083e51f634a5acc599b6683b612528dc4e19
  all/task1/finnish-train-high: 32a7bbb2e963ffd89a75a1a2d64f2cd348e1a870fda500433b93b397774a7901
  all/task1/finnish-train-medium: e6fa59613defc301a19c28eb1a44d920738e513e328c14336979b9d16ca93a84
  all/task1/german-dev: fdcf14c88f046c2a42933a447c62482c562d76f1fc4f78981ff9b5476fa4ef9a
  all/task1/german-train-high: 765e7fa395d3fe4267f17c0e644cec3b3c480fc7a5b9f67bc7a13febec60b594
  all/task1/german-train-medium: bc13a266c7ffe71ff58aa047c430e9e0062bd5e8ae108bffd604a5586e422e73
  all/task1/navajo-dev: 0723f389a0baae27b4efc1bce5195b08b7b246f68fe8aa250718b4688c1482e2
  all/task1/navajo-train-high: 62e4739239db3e8fecc8315ac3274905d079fca016408e7af7d8db97393e695b
  all/task1/navajo-train-medium: 785e39b088c02194ef8a7041e189075ce9f2da3291b8149de5fbad38ab725a5e
  all/task1/turkish-dev: e95f58d34dc49973b26fd9f78d859290917e646ac68536c2b1459711ce4fa42d
  all/task1/turkish-train-high: 1e6be2ea3368bb403342bb2f6433456c3608e9df44b08266e4ca3e5a57ed9347
  all/task1/turkish-train-medium: 644f104f693f49f6e9fbef677f8ae347aded1b4e984cbf006c44bcbb9329ea35
  answers/task1/finnish-uncovered-test: c8e5fbc56eabab0d304ea7e09cf210a6322296e964f2e5db2365b79d932ddbed
  answers/task1/german-uncovered-test: 86ab1032c6e45cdbeb6f786aece5360e0687d338eb065e2d5b3a47d4e6bcbd8f
  answers/task1/navajo-uncovered-test: 526c7e61263f61fca8ddfa623441b92e5dc6f96b5424dc9378b70653e30dd1e4
  answers/task1/turkish-uncovered-test: 14ef6ff58423de362e49b22661135bd25b4baa5900d85f8ef9bcff40152e6521
