from .frames import to_frame as to_frame
from .keyed_vectors import from_gensim as from_gensim
from .keyed_vectors import to_gensim as to_gensim
from .pytorch import TorchEmbedding as TorchEmbedding
from .pytorch import to_torch as to_torch
from .scikit_learn import TextVectorizer as TextVectorizer
from .texts import sentence_vectors as sentence_vectors
