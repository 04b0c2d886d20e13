about: Words and their pronunciations; 3,600 training pairs a language.
credit: >-
  SIGMORPHON 2020's task 1 is the work of Gorman, Ashby, Goyzueta, McCarthy, Wu and You (2020), from
  the entries of Wiktionary's contributors.
licence: Its repository states none; Wiktionary's text is under CC BY-SA 3.0.
addresses:
  /: https://raw.githubusercontent.com/sigmorphon/2020/3d9bb3658b6a964ccd127e2a6781665262516bf6/task1/data/
languages: [arm, bul, fre, geo, gre, hin, hun, ice, kor, lit]
forms:
  task1:
    train: {tsv: "train/{language}_train.tsv"}
    dev: {tsv: "dev/{language}_dev.tsv"}
    test: {test: {tsv: "test/{language}_test.tsv"}}
defaults:
  vocab: {joint: false, type: char, target_type: word}  # a phone may be several characters
  train: {validate_by: exact, validate_decode: {beam: 1}}
  evaluate: {metrics: [exact, wer]}  # the task's WER is 100 minus exact, and its PER is wer
sha256:
  dev/arm_dev.tsv: 13ac315cb0025b243455ec44b5c68a9b6b888071f85028a4b64f749fd6996bcf
  dev/bul_dev.tsv: 813ac9f3983ad80538ea9aca5d4cc3cfe6308a27cc63076564c043f2650ae62c
  dev/fre_dev.tsv: eb2b3fb761b02591a93981c448c6c7972da0499fd0fb1d7a0b60142463f6b355
  dev/geo_dev.tsv: 2f0b707103648fb09c04084a8f60a1307cf14b4bfd5d5892664ba32920604e59
  dev/gre_dev.tsv: bac8a18261aa39e125db95423cc33dfaa60683d72eb2b0bb933f2f66b913c7a9
  dev/hin_dev.tsv: 51807c402408a8da95fde02b9f9af35a39715ff0e31020f5fa95937962fa66a1
  dev/hun_dev.tsv: a77a59974f54d218e8c8cf2d38c5db5ee33fac4767e842d3cc0b9bad42cf7032
  dev/ice_dev.tsv: 5054f1051521f83acf137e918445052cc8702937131a7f7dac7b2b7dad6f78e4
  dev/kor_dev.tsv: 0bf3b0676254dde2f087283f39f4a2f0ef2377000d0317be9c4b6cc8ef9ea23e
  dev/lit_dev.tsv: 0dba9ff447458eb6a5e5275d44f33cb98218cb59c5f86984e1c9c86744eb334c
  test/arm_test.tsv: 9957ae5d42f94fa9ae5ffe1737e75efe878b57034f3c40e68b4098f0654e82c4
  test/bul_test.tsv: 4e05ff7a239bda2ca83e6d167ce1497855f77c94a153892bbe1c9698346a6810
  test/fre_test.tsv: cd75ca22c697f93e23d10898a87a86e1bc08d0d4eb318946f28e085cd1aca9a8
  test/geo_test.tsv: f5d2c616ae5800bb958cc03965179c588176356668e7b018fff21a9135f9a588
  test/gre_test.tsv: a10265ed5370a687f2bc840d5ac7338c53b36b044d71e2bcfa0b359094f9fd2f
  test/hin_test.tsv: 027a4a65f3674c2fff19e1c6d28081c78bedc9d7858284143fb188c487c4e9ef
  test/hun_test.tsv: 314ebe4289c3aad2161e6bf93a684219541365d59771c98fb6fa81192482c6ce
  test/ice_test.tsv: 1da20f2fd807b797a6c5b6388e34253d8f874fa359435566632c3a058c80f56c
  test/kor_test.tsv: 65792f869e6426358b143aac664d14af6967f088513d1c34eff3ecbc6555024e
  test/lit_test.tsv: a3daf8074296edcf6895828234e459e31a3f7cb654dd5354ba272dec74ef6332
  train/arm_train.tsv: 881b301408460b84443a768b697c7c1e5895994b6157daa3752a4078e088253b
  train/bul_train.tsv: 726c92b03b5f6e8d414d407141cb82a4782fdac7ef9c7bd3be3c91a5a650bb1f
  train/fre_train.tsv: fcc1c1c19a19381105662b412e8de1a143802da40fb401dd3cc452bc935128a6
  train/geo_train.tsv: 5a9d9cadc41e6c514be51eb257f7005dea67f8a528db3f839cd9bc8f9799caf5
  train/gre_train.tsv: acc3450422d1d44e5d596d6b5092919ebf5e0f8a26ddde4ccac7aa9dec1e0996
  train/hin_train.tsv: 74c5359152b21349bafafdc280b9f7ac1a8391056111f7442b3fed04c2a5251b
  train/hun_train.tsv: e729f49b9b232848ee5bb98afeae2e236f1ec7d0e89d43cf930a9526ad1b9e1e
  train/ice_train.tsv: d3729c6306c6b20b873b1b8e94bc1fa3b70dce7f8c2e0179ad3a434c8803f2ef
  train/kor_train.tsv: c0e509d5c604df2bb0d899fec7825985e2d48f6cbb7238b1cde5ab408716071f
  train/lit_train.tsv: 0b2a516fd0832654ae8fba3037635a66cc3ad864e61139323bad009a2de4cb14
