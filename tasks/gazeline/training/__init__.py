"""Train models with PyTorch, which is the optional extra `train`."""
