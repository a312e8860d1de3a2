"""The implementations of the training engine: CPU, GPU and cluster."""
