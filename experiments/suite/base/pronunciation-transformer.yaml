extends: pronunciation.yaml
model: {layers: 2, d_model: 64, d_ff: 256, norm: pre, dropout: 0.1, attention: {heads: 4}}
train: {epochs: 22}
