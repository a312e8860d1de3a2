"""Training on an NVIDIA GPU. Only `kernel` and `engine` need PyTorch and Triton to be imported."""
