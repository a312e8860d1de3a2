"""Training on the CPU: the engine's threads and their SIMD kernel."""
