# The tools that an imported T5 is compared with. PyTorch is the release that attnlab links.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - pip
  - pip:
      - ctranslate2==4.9.4
      - pytest~=9.0
      - sentencepiece==0.2.1
      - transformers~=4.57
