"""Word vectors from text and from dictionaries."""

# `__init__.pyi` lists the exports. Each is imported on first use, so `import wordlore` loads neither NumPy nor Numba.
import lazy_loader as _lazy_loader

_import_export, __dir__, _exports = _lazy_loader.attach_stub(__name__, __file__)
# `from wordlore import *` must not need Matplotlib.
__all__ = [name for name in _exports if name != "plot"]

_GENSIM_NAMES = {"Word2Vec": "train", "FastText": "train", "KeyedVectors": "load"}


def __getattr__(name: str) -> object:
    if name not in _exports:
        hint = f". Use wordlore.{_GENSIM_NAMES[name]}, which gives Vectors." if name in _GENSIM_NAMES else ""
        raise AttributeError(f"module 'wordlore' has no attribute {name!r}{hint}")
    # Cached, or `wordlore.tokenize` in a loop would spend a third of its time here.
    globals()[name] = export = _import_export(name)
    return export
