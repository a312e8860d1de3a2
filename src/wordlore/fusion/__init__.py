"""Fusion of several sets of vectors into the parts of one."""

from wordlore.fusion.concatenation import fuse

__all__ = ["fuse"]
