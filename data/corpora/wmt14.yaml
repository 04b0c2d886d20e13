about: News translation; 4.5 million training pairs. You download its archives into data.folder.
credit: The WMT14 translation task is the work of Bojar et al. (2014), and Europarl of Koehn (2005).
licence: See the task's page, https://www.statmt.org/wmt14/translation-task.html.
addresses:
  /training-parallel-europarl-v7.tgz: https://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz
  /training-parallel-commoncrawl.tgz: https://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz
  /training-parallel-nc-v9.tgz: https://www.statmt.org/wmt14/training-parallel-nc-v9.tgz
  /dev.tgz: https://www.statmt.org/wmt14/dev.tgz
  /test-full.tgz: https://www.statmt.org/wmt14/test-full.tgz
translates: [en, de]
forms:
  wmt14:
    train:
      - archive: training-parallel-europarl-v7.tgz
        source: "training/europarl-v7.de-en.{source}"
        target: "training/europarl-v7.de-en.{target}"
      - archive: training-parallel-commoncrawl.tgz
        source: "commoncrawl.de-en.{source}"
        target: "commoncrawl.de-en.{target}"
      - archive: training-parallel-nc-v9.tgz
        source: "training/news-commentary-v9.de-en.{source}"
        target: "training/news-commentary-v9.de-en.{target}"
    dev:
      archive: dev.tgz
      source: "dev/newstest2013.{source}"
      target: "dev/newstest2013.{target}"
    test:
      newstest2014:  # all 3,003 sentences, not the 2,737 of test-filtered.tgz
        archive: test-full.tgz
        source: "test-full/newstest2014-deen-src.{source}.sgm"
        target: "test-full/newstest2014-deen-ref.{target}.sgm"
