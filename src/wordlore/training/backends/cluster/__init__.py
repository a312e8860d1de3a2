"""Counting and training on Ray workers, with the counting, schedule and kernel of a local run."""
