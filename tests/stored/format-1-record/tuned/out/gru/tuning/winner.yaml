train.optimizer.lr: 3e-2
