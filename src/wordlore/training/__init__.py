"""Training: the models, the block schedule, the backends and checkpoints."""
