"""Faruqui & Dyer, Non-distributional Word Vector Representations (2015)."""
