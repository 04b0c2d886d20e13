about: >-
  Tokenised debates of Canada's Parliament; 231,164 training pairs. Dev (37 pairs) and test (447)
  have gold word links.
credit: >-
  Ulrich Germann aligned the sentences, and Och and Ney (2000) made the links, for the task of
  Mihalcea and Pedersen (HLT-NAACL 2003).
licence: The repositories that hold these copies state none for the text.
addresses:
  /training/: https://raw.githubusercontent.com/nedfex/NLP4/5cf0d2e28fd8e732e08e7dc10a8bcefeca931e14/data4/training/
  /validation/: https://raw.githubusercontent.com/uva-slpl/nlp2/2d80c84152369453bcf67d8bab0e54520b2eb427/resources/project_neuralibm/data/validation/
  /test/: https://raw.githubusercontent.com/uva-slpl/nlp2/2d80c84152369453bcf67d8bab0e54520b2eb427/resources/project_neuralibm/data/test/
translates: [en, fr]  # a link has the first language's word first
suffixes: {en: e, fr: f}
forms:
  all:
    train: {source: "training/*.{source}", target: "training/*.{target}", encoding: latin1}
    dev: &dev
      source: validation/dev.{source}.gz
      target: validation/dev.{target}.gz
      links: validation/dev.wa.nonullalign
    test:
      test: &test
        source: test/test.{source}.gz
        target: test/test.{target}.gz
        links: test/test.wa.nonullalign
  # The House's last four days are held out, for BLEU on long sentences: one joins dev.
  days:
    train:
      - source: "training/*.house.debates.0[0-4]*.{source}"
        target: "training/*.house.debates.0[0-4]*.{target}"
        encoding: latin1
      - {source: "training/*.05[0-3].{source}", target: "training/*.05[0-3].{target}", encoding: latin1}
      - {source: "training/*.senate.*.{source}", target: "training/*.senate.*.{target}", encoding: latin1}
    dev:
      - *dev
      - {source: "training/*.057.{source}", target: "training/*.057.{target}", encoding: latin1}
    test:
      days: {source: "training/*.05[4-6].{source}", target: "training/*.05[4-6].{target}", encoding: latin1}
      test: *test
defaults:
  vocab: {type: bpe}
  evaluate: {metrics: [aer, bleu, chrf], tokenize: none}
sha256:
  test/test.e.gz: 21476e54201fdf76938b564800eb308f6b2a96a1b35b1da0ea00446873d1dfb4
  test/test.f.gz: 5db6d9eeb8d45e92d55b2790918340d6be68752d28f940f8c96c4f4d85bd6c2a
  test/test.wa.nonullalign: eedb9a219cb672a79130557fd4a4bc698565078c6a64abe8d9b18c3bb3ec0651
  training/hansard.36.2.house.debates.001.e: 901bf27966e929431b3fe2ed414ebd96cb4044b7174c855a04230ca86fd1ff15
  training/hansard.36.2.house.debates.001.f: a028d6bef0c267898d64148466e0c8127a1aaee2338cece4141c64e48b370f30
  training/hansard.36.2.house.debates.002.e: 2311ee4e2d69d9b6d00139af0bda60d380fc3007df8d32ebc7b8d159c3b1cce8
  training/hansard.36.2.house.debates.002.f: 7b239fe77638e7b2944fee96c05d7def02a58dd36ea564a6e5e86f200738084f
  training/hansard.36.2.house.debates.003.e: c0048fc087cf7637115a6f34271d789de616891e19f296f295764c746e815819
  training/hansard.36.2.house.debates.003.f: 22c357f326630c09ed400c112207255b71b3932e82f04aa7c491f08cdb35a158
  training/hansard.36.2.house.debates.004.e: 82c59ea05553a430f73754e71af0e89c910400f0599a421decc174ef230827db
  training/hansard.36.2.house.debates.004.f: b90addaed8bcb7675ff62c5846e32e8d424a43ab2e4cdbbcf2b260daa08f5bd5
  training/hansard.36.2.house.debates.005.e: a4d92274acc2cedbcb94b18194d3e2455a522f6b7a7074e99fbc8801e1064849
  training/hansard.36.2.house.debates.005.f: efd89b0e5f7d5318e251338269a46a6a1e2693bf3559e7acc43b9de3943af5f3
  training/hansard.36.2.house.debates.006.e: 21c4bf13a6555b84497590dbcbe98367595c9b115daee5f09e766457aef35202
  training/hansard.36.2.house.debates.006.f: b52e92fe3b8f304d27296677afd5eec52429818aa2361f8a2b5f32920abe18d1
  training/hansard.36.2.house.debates.007.e: 9c762d3fa1b6d9361b47d09724c95494c0d665d456cf90fe01d2f0e1b7b74563
  training/hansard.36.2.house.debates.007.f: 5084b0762ec2c2cc2f5a675c34b8e12d88696c6f5e63d131164aa5fb31c8c5ad
  training/hansard.36.2.house.debates.008.e: 8dece318d4d13e8a5339dd89a77f3807beb8ca3ada539caeed3ab0cf07a37754
  training/hansard.36.2.house.debates.008.f: 63267f4b9528a1427029757fda48a041cc091de524af409c91bc61572055c165
  training/hansard.36.2.house.debates.009.e: efbfd68a1e3cc1c1abd14d2534cf01d5f3daaabf6b8dd9798f01ced17cd07cce
  training/hansard.36.2.house.debates.009.f: 5dd0f5ddc14b088484b76fbaa793c931fd29648beb71a012a92ebd0465e5d563
  training/hansard.36.2.house.debates.010.e: b573540271d3db278505a50da1684fbe9f8c52c075914f5ca91ab724980302a3
  training/hansard.36.2.house.debates.010.f: 80445749d5be5224c633c66ddb0005a1e9271ae16e1bdf72708aab5db0dfdf6c
  training/hansard.36.2.house.debates.011.e: 27c42c19891b7d25f3e50542c472e23a6515c2b63bc31d076e6f5b4e674e0cb7
  training/hansard.36.2.house.debates.011.f: 4c6f2e8c20958352b812c64519a1763bc8d33ad7bcaf2fe684c4321d1c174c61
  training/hansard.36.2.house.debates.012.e: d8c3014aa1ba139fcf6e080b64297939286d540b2678b8954ec4896ffc2b6601
  training/hansard.36.2.house.debates.012.f: 90ec6d016a0a7b8fadb90e7e98e189c9143c9d8b6bbd888203820d7cb82982e2
  training/hansard.36.2.house.debates.013.e: e3076c63a23e5a260e591d6bb242bf2a76b3619218162cf02f40ffd885cdacf5
  training/hansard.36.2.house.debates.013.f: 149c9a52f8bb0c4042a57cb111d3036cce0fc7213b3e87218752f233efcf5514
  training/hansard.36.2.house.debates.014.e: 0a6df8adfc4957e90632606b4dcda259d0de37404ce7e2e7e029595c7796952a
  training/hansard.36.2.house.debates.014.f: 1328f1577adcff26064a080fe971bf516a8d78fde6bad01c2a16d0906caf6cd8
  training/hansard.36.2.house.debates.015.e: 7464f1193df596881f3a367af0a8fe12adf3fb582adaf63cc63ba55860517c9e
  training/hansard.36.2.house.debates.015.f: f3413ba2e36b323827f64e3d94b352db51af96a1d36d80fc1b0be7b2fcf7aa62
  training/hansard.36.2.house.debates.016.e: b3b1ef14a24d195a73263687e68fe7c48b6674a61d8492ecf001e2b2d5b00696
  training/hansard.36.2.house.debates.016.f: 43f3c67e0143d0666312dc8d1e49470addadebbc833da9e553233f85fcd11f33
  training/hansard.36.2.house.debates.017.e: 7c801a7f236668d153f5731dd7a7fc27574359db52b0e57fecb046d4245dfae4
  training/hansard.36.2.house.debates.017.f: 0e2f33d7d4715916d76bf2964172bfb3b7a83a37ecf26daf86d5883e73d8073c
  training/hansard.36.2.house.debates.018.e: 3ff3e02a94b09660a2e84b4eca15014c2ffdce929a971ab6399a9852d9b5fa06
  training/hansard.36.2.house.debates.018.f: 0289a9e6cb3c226a96ed4e8353c5f195f09a6ca0058dc23ac793395d73221c69
  training/hansard.36.2.house.debates.019.e: 02f4ffd908eebb1c5f723e5f6aa9639cc3807780063416b2ef5b8015d28c401d
  training/hansard.36.2.house.debates.019.f: 33598208f053d95c775b8a7b48e93466a0e52be417592409697ec4668ae36e88
  training/hansard.36.2.house.debates.020.e: 645ecd49de9f4422c90ccbd07265692c744ad4863ae6f07da526b5b066d73d0f
  training/hansard.36.2.house.debates.020.f: 657963f9cc648f3adc09c7faa70a9f7aab09d83779482e2dd8a7257430eeb750
  training/hansard.36.2.house.debates.021.e: 16d92eb5e1293f779970c5b50d3ee86954976d6508529f7a23b45a24b4f8a63c
  training/hansard.36.2.house.debates.021.f: 0b9decf0c9548e08aabe06bff79371d1e5a2efa45ebe43e3b083b724207a7075
  training/hansard.36.2.house.debates.022.e: 7440ec18761788460bcc76507519f459a488e792d742fb8616b9d44fbbf9bd9d
  training/hansard.36.2.house.debates.022.f: 510d86cfcc1aaa9e269fae8741ebcbd1d484c5a3e8087bc334bb9dcba919b337
  training/hansard.36.2.house.debates.023.e: 6b9a91a7b9b0ef6d04c1695b7eef57c16d3eaae96c2569c8e7e0f0cfeaccb129
  training/hansard.36.2.house.debates.023.f: 2c2480eba0b0f4a8163bd27e312366bae94d3d89b59ab4639d6660b13622c43e
  training/hansard.36.2.house.debates.024.e: 255cc44998ec748ea172a39f928c483224e8c015a43fd63c0e2e9dc26a8042d4
  training/hansard.36.2.house.debates.024.f: 65c740178ed8fc0dd4d5bbb3a7a6f0606c77db41267f83840cb43865462b606a
  training/hansard.36.2.house.debates.025.e: 9903c68bcf7fbbbf444e7aae8f1124cb1f651365cef8d11fc2a02e7bf714118d
  training/hansard.36.2.house.debates.025.f: c7d09ca46300892529b8425303236acc5b9b85e6035b6403f80bc14bb3aae501
  training/hansard.36.2.house.debates.026.e: 13b3dabf5ecdf48249e632af0e2d6218247d3ef77bcd0f1e3fcdfeb2e3101f04
  training/hansard.36.2.house.debates.026.f: 1fe81caf602fd3b702afd0b5e8b0471883f561caa077f5c01c3e7d0e8fb93a58
  training/hansard.36.2.house.debates.027.e: 3ea9ae5adaedb589106fe945ce8ef4403d9baf0e734424bda2d15e34324c9c45
  training/hansard.36.2.house.debates.027.f: 011170c13fbc940c7a02bb143035abb2a935febd1dde8e2b318235cbf731a3a7
  training/hansard.36.2.house.debates.028.e: e089487f8563250f9014b27f926da7772022e8007693006bbee1ba5820224bfc
  training/hansard.36.2.house.debates.028.f: 5a38d4941226425c35bfca10ccd776474d58429c086ee44992fdea668bc9afee
  training/hansard.36.2.house.debates.029.e: ab205e2d2c597b1dc043d56edf850d80f143f7057725ac904205ec23818f9e27
  training/hansard.36.2.house.debates.029.f: d4c91f5c83f37205a0254db34aa0a37b2a55d299b910805bd8b657a1531a69e5
  training/hansard.36.2.house.debates.030.e: ae055b990269ba527adf01663c400f1361a40d76f0d46742bf71ee634d3dfe1c
  training/hansard.36.2.house.debates.030.f: bc36bcc17bdfbfef2d1874c374cf7af9a10072fdf0406c413561235249b553a4
  training/hansard.36.2.house.debates.031.e: 316fc8d965975a4d0ea4504ecae3f496c31be25779834b280040610df7118308
  training/hansard.36.2.house.debates.031.f: bb324269c1c5a13452ff0ef35de2bd3be907e590d43fc7368f6539ab681cbfe0
  training/hansard.36.2.house.debates.032.e: 54f99d501a52af49f84ad5b1e0a41689cdc9169c1e62db838452bd4584d7310a
  training/hansard.36.2.house.debates.032.f: b606eaa80010de0f1d0457f1c628989668fc4a0324613aa763f554f498efc94c
  training/hansard.36.2.house.debates.033.e: 65878b55d573cd87a85ad9600979ae4079a10e9fd406b5b789799bc5878cdf9b
  training/hansard.36.2.house.debates.033.f: 3904a962f1eb4aee1bbf648612bbc30bda220f4d31410eecc24aaa78c527a4e4
  training/hansard.36.2.house.debates.034.e: 29ac489453c6adfb94d59b26aa7737957433cdadb594618b26b32a16e5fb94ba
  training/hansard.36.2.house.debates.034.f: db4dd8209370b0446f3fe6b443b367a37f25641ada66ed9cfa228019aea6c052
  training/hansard.36.2.house.debates.035.e: f028d651913d7627135068dfa4367269ca9398904696d0fa3b5d89bf09218f09
  training/hansard.36.2.house.debates.035.f: bfefcb658b823267f6bb9d72617b4758f75203be37b0244dc8966ee302491466
  training/hansard.36.2.house.debates.036.e: c857093f5ddff3839a17377f6605cf8bedbd1b5ca4e7ab287f2dafc5813f25a2
  training/hansard.36.2.house.debates.036.f: 55fdb77159795c1e1876fde271010f23fe8f316224c9210bafb5bc7c10e4bb42
  training/hansard.36.2.house.debates.036a.e: fd19c33cbdf1111be21a37cc9489e7e6915796128ce8bce46ec20d3ce3ed812e
  training/hansard.36.2.house.debates.036a.f: 9048cd86493569cbdb0786eaf31f64033be69fc659c25bf1707260f765cbb3d6
  training/hansard.36.2.house.debates.036b.e: 435377898d24289e9ab27114a7e26159a02bc330294b9e0e28134c1cdbb0ced4
  training/hansard.36.2.house.debates.036b.f: 1d419eece25c1a117e402741688fe57f4894aff2821adfcb41899a39c1c88bc2
  training/hansard.36.2.house.debates.036c.e: 0a7c4e22a040ab28652d77346b37a38db3ca30c3d43842af79c0206a30a655c2
  training/hansard.36.2.house.debates.036c.f: a1696b7c0277842bd79ef4819c15472a9bc8e9a290276f051ffe701e4d5b92ed
  training/hansard.36.2.house.debates.036d.e: e8f09c8d562d5d512414e2d209adfcf416d54e89fa6b22eca7d2dcc8e31e6c2e
  training/hansard.36.2.house.debates.036d.f: b1b01ddc721b5de66ee24e1adc4c909d0aba6fc59a63923b537ac14783fb766d
  training/hansard.36.2.house.debates.037.e: 0dad06de3879976346d70d21373c81be787ba2f75f8d48ceeced9cedb2eae3b7
  training/hansard.36.2.house.debates.037.f: 34f517fadad5aff7378b1f7b7727baabef80ca4544e384d521ed4208c42332ea
  training/hansard.36.2.house.debates.038.e: efcf974a7926251278ed98d4de7066dbc7a7b07f097adc5cc8b1e9589210c219
  training/hansard.36.2.house.debates.038.f: 108418b53fabaffd1e7530970640443996ec428fcb636dac22ce5d2cea21a4d0
  training/hansard.36.2.house.debates.039.e: 5ed5f96fc4b39f069e66288e3a611d94d45b9e1ff1fb79007f5cd4fd31d05320
  training/hansard.36.2.house.debates.039.f: 19ffe4b6414d79bb1e8fe976bf7dfd65d58ce4700459a6bffe8808b07177c762
  training/hansard.36.2.house.debates.040.e: 5f1285be5240a3e83d47780235b03664eab09b93f0f518bd5cdf0dbfdba88626
  training/hansard.36.2.house.debates.040.f: 9bcde92d9457353b30824d9552c33e3c12457f2dacc781b17b8fe0e51b5f4a0b
  training/hansard.36.2.house.debates.041.e: 641711ef5919e0eb4015550358b34cd3223272ffc02ff7a445ad4fad6a20832b
  training/hansard.36.2.house.debates.041.f: 9bda308a760f8aaf81b804a62e86c00a2f6d4f8f3e849effc365370d2e381a66
  training/hansard.36.2.house.debates.042.e: d33ffca44e518479b161903d5d0bd7d452875c44b146ed634b708f26cbc99294
  training/hansard.36.2.house.debates.042.f: 6acc62d91e1211e85a7d89b4c23386febfc12406d4b7ef4ebfae1b143d7b6a2c
  training/hansard.36.2.house.debates.043.e: 55a168af699f4ba1a4db07c4d9e197a747cc8af60b7a807f13f2e049b9dbd6b3
  training/hansard.36.2.house.debates.043.f: d32c49bddaf3e6db2fc17ae5c43ca0ecc2e33b5b003ffdc37fd76a8e1b192883
  training/hansard.36.2.house.debates.044.e: 40bc363f14c632b3719756f724792b32d365e91cc11853a21fed89e6ca49d3e9
  training/hansard.36.2.house.debates.044.f: 984d90fac270a524945077d61354516a8eedf8be08937f61013a3275afae4d52
  training/hansard.36.2.house.debates.045.e: 1b7066061ee6beca3657ef0902eadd3c65048df020258e5874967cb5a570547b
  training/hansard.36.2.house.debates.045.f: eed39acc5644c9916afcdd2d7a2042b20a184976046849d287dee30d805f0707
  training/hansard.36.2.house.debates.046.e: ca10c5786d07f9ddde884cfbc2fd3f61b43438df7a35621a862b4cd9d80fa0db
  training/hansard.36.2.house.debates.046.f: aa42b8345d03c5ded1859f8c1b109bbc55831226723475635fcfcd08e530caf1
  training/hansard.36.2.house.debates.047.e: e1cd46757637a52191b6192970c74a035d45f01f72f59ea0dfe3d4ce5195f428
  training/hansard.36.2.house.debates.047.f: 6785ad4ec3d3076f90a04bccd30af1e62fcd0f9c0afa9085cd72a6537dd2c7ea
  training/hansard.36.2.house.debates.048.e: cc6cf0f4401c7541eba2b7b313947d45c79e640897d7eeefa173a393abd23f99
  training/hansard.36.2.house.debates.048.f: aa4b4e703c28a2ea40326ecbbd692d716071e701e1e94c23454c70b5e604c3ac
  training/hansard.36.2.house.debates.049.e: aa385b527e800cb11dfc03c397968a595bd625f667c2a026acb2c120211aad77
  training/hansard.36.2.house.debates.049.f: 6e398c58645ecaadc7868e71a62a075b029893da11005534afce67240501447b
  training/hansard.36.2.house.debates.050.e: 9de27a729e5a09e1d6d6b26ab9c6b47b0c32429e82c55879765616225d972b94
  training/hansard.36.2.house.debates.050.f: 765365344aec83cb9936e5920a0a960264dc824e21dee32899fb0c8126122baa
  training/hansard.36.2.house.debates.051.e: 780a8d6b1b726186c936a917d934a0f7ae2cdae15b5aef8237ad0f3b030b0bed
  training/hansard.36.2.house.debates.051.f: 42118da48d31e8241c846a6013acadb0032b28de77874b7c749b9318f8b7511d
  training/hansard.36.2.house.debates.052.e: b2d3ef8d55550c1004f73bd164eddda9b1f91d8d50d5cb924d2ba61e3dfdb028
  training/hansard.36.2.house.debates.052.f: 5f3e5c03a5ab41b4072fb2d8809f97f8a9cf264ef4cdeb49b724a688cba9238d
  training/hansard.36.2.house.debates.053.e: ed9b08b9b3886dbcc8dce950e718648459b3898da3af49f5158dd6985abd1418
  training/hansard.36.2.house.debates.053.f: a935d250cb00637eb91ccd86bd8c47808041e24886f5327ae128d3336b855fd8
  training/hansard.36.2.house.debates.054.e: 7b42f6a69f033b85eb2c39c9f9f640155e813c40fe4908f5d403bd0b8129307c
  training/hansard.36.2.house.debates.054.f: 890d374d0e2ea54480190863124dab2376358a9c167bfd50941e7085963a927d
  training/hansard.36.2.house.debates.055.e: e4af370f347993ebbbf68c1625b17f5ffe71a0e4be8679e75cd083d3b970a20b
  training/hansard.36.2.house.debates.055.f: 82bd94681b473c59389b6628e0366c1cbea39b754d0bfb01741548ef25301640
  training/hansard.36.2.house.debates.056.e: 7bb2e561481b8ad1bff1945847d3ff5aeaeb4fb925dd6bb81077b57b648433c9
  training/hansard.36.2.house.debates.056.f: 632e6ee9107a453f46996d29befc2ff243193d9120bfce3c891cc5125317aa27
  training/hansard.36.2.house.debates.057.e: 27471ff963b3c0e8781d8425efeb4009d5dc2e6868600ce56ba37f777adf4ee3
  training/hansard.36.2.house.debates.057.f: d99fa828cda05c40fc205efdfd0522433247215be89e8e0581539c2a003931e9
  training/hansard.36.2.senate.debates.1999-10-12.01.e: 1fff368bf497bb86944e8a40908e7cd194d93c3ba3e36ea49763a1f2bde1dfe2
  training/hansard.36.2.senate.debates.1999-10-12.01.f: ef85221b44af94b26bca3a5fd6443fa8d234eeef5bba65200ecd084102fa1829
  training/hansard.36.2.senate.debates.1999-10-13.02.e: 8a6ec17a44afe45a237ea055f487d007a43414a7f4911d4b7a6bb603003185c2
  training/hansard.36.2.senate.debates.1999-10-13.02.f: 2eab860014a24fdfcd952a8a1a7034f8db92944c1ab441f1e8104dc7fd7c99bb
  training/hansard.36.2.senate.debates.1999-10-14.03.e: 3a586bc6e6e4d0cacecb821b28070929ad67a890e76c652a5e3b8f1691e1b409
  training/hansard.36.2.senate.debates.1999-10-14.03.f: d7506dd4223e45832002af4a63d45ca58ce6f85c9e630b6b5cf648306552d6bf
  training/hansard.36.2.senate.debates.1999-11-02.04.e: 551b965455c3d0a40a0655cc46b35b96618360f2167359f71fc328ab597ba399
  training/hansard.36.2.senate.debates.1999-11-02.04.f: 0ea41a6bb8c228c4513d6129a9cdaaa53cbb0e987e11ca8724e38fe668112169
  training/hansard.36.2.senate.debates.1999-11-03.05.e: 67b0f19492a5f60884ddd2510504110128b820fcf515bd1c4d6e7ef5b253cb81
  training/hansard.36.2.senate.debates.1999-11-03.05.f: 6b46ab8a94f88ec033d31d9be62c987a18c496966b07c53cbe252c40bb327935
  training/hansard.36.2.senate.debates.1999-11-04.06.e: a9e59878c92381beba986e6d6209caebc59b8a61123bbe45206103811d5ced06
  training/hansard.36.2.senate.debates.1999-11-04.06.f: 617f44d961877c8225c2a13de28132ed7671412c377c42385be4ffea58a1b3dc
  training/hansard.36.2.senate.debates.1999-11-16.07.e: 287d8a14b4aef2c607ebdcebf41b388010e8617c0faffcc6cdbe75238c89d2af
  training/hansard.36.2.senate.debates.1999-11-16.07.f: 5af03bbc723437c429a5c6ff167c9ed4f542ec51ef3ccdbfe40c566d08968be8
  training/hansard.36.2.senate.debates.1999-11-17.08.e: ffd67025540938e16d997aefbed59b9b694a79e45ccb0389d94ccc5afd86cd45
  training/hansard.36.2.senate.debates.1999-11-17.08.f: 79774f320bf3dc0395f505b3f3a86b722a1ce21293d4143e39b8e5ab84545d1b
  training/hansard.36.2.senate.debates.1999-11-18.09.e: 6a9cac68c8f521a44b938a6420d333563cd5eaf6a3603698747a471fff6320ff
  training/hansard.36.2.senate.debates.1999-11-18.09.f: 33241a0245f1965896039370b44018f3dea77755bc4b0a1e7fc3e307e8294a7c
  training/hansard.36.2.senate.debates.1999-11-23.10.e: 88d30d30f27e8de43953588befc785ccf7b135804e9e5959a6948b12d4b8a730
  training/hansard.36.2.senate.debates.1999-11-23.10.f: 999a353c95fce725ef3c1d0b36c94f205f94c44b71d913cf6ba068c3abfd334b
  training/hansard.36.2.senate.debates.1999-11-24.11.e: 9ce13838a0fe088402467c717853cab8853a8918ceeac9db5c4be657ff98d68a
  training/hansard.36.2.senate.debates.1999-11-24.11.f: ff9b3066550f3e53537c24a222ee7e3ce2d16ab7f0e259546477be92bf79fdc2
  training/hansard.36.2.senate.debates.1999-11-25.12.e: 03ba63eac4f2663b27634b2ffc4dd9e1ee1143990695bf7dcd843f226443700c
  training/hansard.36.2.senate.debates.1999-11-25.12.f: 16fd795d0540fc1b3badcfa100f7cb4ca4b46f6b8aaa5f055c66862434238fc5
  training/hansard.36.2.senate.debates.1999-11-30.13.e: 0f8abcbeb1f81e2964f09141225c5c8bfa1b2b3f2bd9b94d7e8efb6815c57298
  training/hansard.36.2.senate.debates.1999-11-30.13.f: 6763581affb8338a8d55a77b780f24980250ae25ab0702ea4b76a8c3bc5be5ad
  training/hansard.36.2.senate.debates.1999-12-01.14.e: 61d8a132b6c9b1fd9c788724bd989525b1588ee5f023c8716a51dd2cc90ca7b9
  training/hansard.36.2.senate.debates.1999-12-01.14.f: 54a4fbde63b42cf6ed99c1521ede1a652efe202e6b3f15f82b4590c263291861
  training/hansard.36.2.senate.debates.1999-12-02.15.e: 21e8ebba3d62cc6bfde895fc4e7e58814306bb16fbc72500ff047df8b2637432
  training/hansard.36.2.senate.debates.1999-12-02.15.f: df4a71d06b342e9dc85022c88a816baeb1fb8d3e37a12c95ea5004989d95c583
  training/hansard.36.2.senate.debates.1999-12-06.16.e: 0808e4290bbe3d6cae2b04bb4ded97d7c152169170ecf58f86b4b243d88e5bbc
  training/hansard.36.2.senate.debates.1999-12-06.16.f: 90a2774d2a8f1f187ac6d5f05591fc2a78876f07eb497166c890e9f83d272d87
  training/hansard.36.2.senate.debates.1999-12-07.17.e: 016744a64e3675af003fab6de7d7adac97c511a4470d4c1f32e507665adee8cd
  training/hansard.36.2.senate.debates.1999-12-07.17.f: 052f40406bebb01921803c1270543f80bd3ffcf66295461ba32a6740fe3d5298
  training/hansard.36.2.senate.debates.1999-12-08.18.e: 1c13f73648e1216f77eecc06ea41cf7eb25ba8dd91598df95b8025e921aa0574
  training/hansard.36.2.senate.debates.1999-12-08.18.f: d1f066257d803a495021922c6b683c25a413c66160af0dd9929ec6df0ad0bda5
  training/hansard.36.2.senate.debates.1999-12-09.19.e: 494c56eca77f392075cd5f8d7a46d8093e88661a3eae9436f9ab1d6f49b7fb2d
  training/hansard.36.2.senate.debates.1999-12-09.19.f: b8b11caac48466bf773e1f99a20c3c50339aad9529faccc2c8e3f769bd1510fd
  training/hansard.36.2.senate.debates.1999-12-13.20.e: 42e2cb824f26f55e69927e011757955f600dd710daf90691905710eed295669e
  training/hansard.36.2.senate.debates.1999-12-13.20.f: ffd683e447cba4617e28684e3a7ee0a76823dba3c3ac1e0fea81dcdc83f7819f
  training/hansard.36.2.senate.debates.1999-12-14.21.e: 803b68e2e56fe0c82e36e743cb33eccafb1d36610c62694e7085e17326446a00
  training/hansard.36.2.senate.debates.1999-12-14.21.f: 1c5ddede558c5dfdc4408762bf5bca44744c0aaf000fbdc2af675effbbd534d0
  training/hansard.36.2.senate.debates.1999-12-15.22.e: 15399dd2f2ea21f8ed21ba8fafb105211add7834a317b5e52d7e877ffc9b630f
  training/hansard.36.2.senate.debates.1999-12-15.22.f: b6465179558719f58a9dd44e57d8ba4aad53d4e9d2f5d9bad060e8f8e29ad135
  training/hansard.36.2.senate.debates.1999-12-16.23.e: 921af07cb2e397aee7f2ba1cacda59f092d27ebc5929997f381568a3af82565a
  training/hansard.36.2.senate.debates.1999-12-16.23.f: a49fe8372fe3717fa6e1a86f63b75384baaed2d9b0ed5a8ec72cdd7bc13dd310
  training/hansard.36.2.senate.debates.2000-02-08.24.e: 4527e6298636901b06c604a1db30389324d06ea14abd22ed6d3b4766f328547c
  training/hansard.36.2.senate.debates.2000-02-08.24.f: 3d60d194833d5daa457679b154563c898304e490909ad957b7301a5d8e5baaf7
  training/hansard.36.2.senate.debates.2000-02-09.25.e: db0dad75447538fa10ce0c305953835732292a3c9e5befc68f01632fdb290b2d
  training/hansard.36.2.senate.debates.2000-02-09.25.f: 1b3a89a4cba4d975e042ccd7846f6b27992131ca2888bd2fc4365b46921e9480
  training/hansard.36.2.senate.debates.2000-02-10.26.e: 69f5d929a3db469036af94e1e9f7402d4b606c35bd9ef091a8ab583c9c8a2da8
  training/hansard.36.2.senate.debates.2000-02-10.26.f: 30f73e7c2daf2b1f489c5c1e2234308f3ea1b4b7da04a46c41e72ca5b8077500
  training/hansard.36.2.senate.debates.2000-02-15.27.e: 396931ab15827fd4ac44bb4986c505f89f77297f40c474591d5e1864cce8c3f9
  training/hansard.36.2.senate.debates.2000-02-15.27.f: cf82cc9ca01c3b1d40813d4661c3505140e2ddb4bec7436d8b3050d1709c9dd4
  training/hansard.36.2.senate.debates.2000-02-16.28.e: bfc23a782da92dc973a7fb4f4aa66d743e2b221fdad206c5d579cfe71eca20c2
  training/hansard.36.2.senate.debates.2000-02-16.28.f: e7b1cda9490b72f7d9bb54d652624d3ac0bd7f868ffe63bb5b46547cfcb56c4e
  training/hansard.36.2.senate.debates.2000-02-17.29.e: 1f14a26582ca7bf157dbc5fe3088be1e01f54c445611ab7111c2b3888cae245d
  training/hansard.36.2.senate.debates.2000-02-17.29.f: 0985a4ec69f8fe046a88b632fa8383521534ec20602ddabc3fa2b9075af0b8be
  training/hansard.36.2.senate.debates.2000-02-22.30.e: 09306983423ccdbd0c872c2af4a6bbf7d916eab66b421166399b45eead1eba24
  training/hansard.36.2.senate.debates.2000-02-22.30.f: 05122c0378e1a09d6f843aa9bf50577c1462b6ac1ff28464deeb4f5073787ef8
  training/hansard.36.2.senate.debates.2000-02-23.31.e: 7f0eb60d6c0b0e82c43a146a24419d3ae3cba968824018e959f54d9c0fac768e
  training/hansard.36.2.senate.debates.2000-02-23.31.f: 81d5e1aa92e3136e4f89a86527813465da00114af70a13a5df8f0029d776f992
  training/hansard.36.2.senate.debates.2000-02-24.32.e: 6379e64e10ab2a9a26a3f8796c27a07290cb322118b92c354a87cb2abb67fc65
  training/hansard.36.2.senate.debates.2000-02-24.32.f: 53e72bf9f6fea30947dc5218c351940de8cef6fdc4c722c529a6a7d5fe9667d5
  training/hansard.36.2.senate.debates.2000-02-29.33.e: 7556cf7d7ded6956c86a6cfb39a672fba34d1ee23c8f93c88752e148e2e2e23b
  training/hansard.36.2.senate.debates.2000-02-29.33.f: f7f56604762b55a0be09380d6594e86c1657114fe50165ede242e8baed709768
  training/hansard.36.2.senate.debates.2000-03-01.34.e: 59cb9b27506705be0e3dfb81b86f562ac82108f87b8030939c3c416fa932a1e5
  training/hansard.36.2.senate.debates.2000-03-01.34.f: 0a5868004e2ea248f1ed136e19f3802b6becf01e4067d3913e06457fff6d94d6
  training/hansard.36.2.senate.debates.2000-03-02.35.e: b4461b23565b8161014654dc70505e373ed3e3be63f80b3ea4ebd89b7d59d375
  training/hansard.36.2.senate.debates.2000-03-02.35.f: d11add54d75028a4c32f01c9215e95ebfb19bcaaf2ef52ef484fb2c39f6795d9
  training/hansard.36.2.senate.debates.2000-03-21.36.e: f1127702e9c67d4a8071a0631db6adad0424cb76f177b6125e077301d84b6a27
  training/hansard.36.2.senate.debates.2000-03-21.36.f: 927fb7ee4f446d8c129a58e7d6b8493465b212a0d14c7a8d95472c30524a9837
  training/hansard.36.2.senate.debates.2000-03-22.37.e: 51bc7f1dec00ca80ab91504643deaa01dd1e0563e9b2ecb6ee9e0b693895cc18
  training/hansard.36.2.senate.debates.2000-03-22.37.f: c55f5afb96e940acab4bb160de375311c60407dc78b04243a21c51e0be0be710
  training/hansard.36.2.senate.debates.2000-03-23.38.e: f374f3f4801d2b8ebcfa3a8984b04ab4016ce1b4c0db07ecc7ef1825d7b12336
  training/hansard.36.2.senate.debates.2000-03-23.38.f: 873e79b151d03d7cee25dceb38b40f46678e2c7ca171afd8ceb2f1f23934593b
  training/hansard.36.2.senate.debates.2000-03-28.39.e: db73175cf68af9b7a3e9279b2fe5f31a4e51a50cf16057e24c464bb65ccbf227
  training/hansard.36.2.senate.debates.2000-03-28.39.f: a4c6d1ed74f48fb0d9cdd367543b11c4f0e393447bad41291e0902b3fec8af5f
  training/hansard.36.2.senate.debates.2000-03-29.40.e: 72c4694f87d5360def01ecba331eac9189804fdf74874d301b7d8cc4b12b8521
  training/hansard.36.2.senate.debates.2000-03-29.40.f: d6e5eff80269003f8845f7c47ee1a94765a58add828a7f7f553128e594b09e33
  training/hansard.36.2.senate.debates.2000-03-30.41.e: 966a86acc2cb6bc5d5157f89420f97d2f9b3daadb81420f830d55fb89ff01cff
  training/hansard.36.2.senate.debates.2000-03-30.41.f: f3d33ae69ab3904ecbe5cd9b8d3ff8549e2408ab85b18a012305264137be15c9
  training/hansard.36.2.senate.debates.2000-04-04.42.e: 81e4bcb07fac6c1faa7251a14e126c664bc521eb92ed28a6e7d40a476588e712
  training/hansard.36.2.senate.debates.2000-04-04.42.f: 953ae8f0ef0e5a9c6eda4c12724a4d4ea17ca62909b9b107a4ec12fa3e3fe090
  validation/dev.e.gz: 169a58ca7fda4ce42223645b1e8982925e495e0b3643824b720ee214ed73645c
  validation/dev.f.gz: 707e24bbc8b0ed6d8ee6b2891c032adf78dba9f5ae79324b84fa72725eb7ad37
  validation/dev.wa.nonullalign: 1c04fe099aa83c1ef0fd1044547e34684618f2362e20da8dca3d94cb3b096f74
