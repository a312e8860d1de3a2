"""Threads, worker processes, JIT compilation, the memory budget and progress reporting."""
