"""Shi & Li, Concatenated Vector Representation with the Asymmetric GloVe Model (2025)."""
