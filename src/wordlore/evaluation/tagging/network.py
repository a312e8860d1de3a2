"""NCRF++'s architecture (Yang & Zhang 2018): a character CNN and a word vector, one BiLSTM layer, and a CRF.

The sentences of a batch have equal length, so no padding, packing or masking is needed and the fused LSTM is used.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wordlore.evaluation.tagging.crf import CRF
from wordlore.evaluation.tagging.inputs import INPUT_STD, PADDING, PROJECTION_DIM, InitialEmbeddings, TokenFeatures
from wordlore.vectors import Array

CHARACTER_DIM, FILTER_COUNT, FILTER_WIDTH, HIDDEN_DIM = 30, 50, 3, 100
WORD_DROPOUT = 0.25


class Tagger(nn.Module):
    """A word's embedding is its initial vector plus a learned delta, which is zero outside the training data."""

    def __init__(
        self,
        token_features: TokenFeatures,
        initial: InitialEmbeddings,
        tag_count: int,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        self._rng, self._dropout_generator = rng, torch.Generator(device).manual_seed(int(rng.integers(2**63)))
        self._token_features, self._sparse, self._device = token_features, initial.sparse, device
        self._dense = torch.from_numpy(initial.dense).to(device)
        dim = initial.dense.shape[1] + (0 if initial.sparse is None else PROJECTION_DIM)
        feature_count = 0 if initial.sparse is None else initial.sparse.shape[1]
        self.word_deltas = nn.Parameter(torch.zeros(len(token_features.frequencies), dim))
        self.projection = nn.Parameter(INPUT_STD * torch.randn(feature_count, PROJECTION_DIM))
        self.character_embeddings = nn.Embedding(token_features.alphabet_size, CHARACTER_DIM)
        self.filters = nn.Linear(FILTER_WIDTH * CHARACTER_DIM, FILTER_COUNT)
        self.lstm = nn.LSTM(dim + FILTER_COUNT, HIDDEN_DIM, bidirectional=True)
        self.output = nn.Linear(2 * HIDDEN_DIM, tag_count)
        self.crf = CRF(tag_count)
        self.to(device)

    def forward(self, tokens: Array) -> Tensor:
        """Return the emission scores for `tokens`, which has the shape (position, sentence)."""
        distinct, inverse = np.unique(tokens, return_inverse=True)
        embeddings = torch.cat([self._embed_words(distinct), self._embed_characters(distinct)], dim=1)
        inputs = embeddings.index_select(0, self._to_tensor(inverse.ravel())).view(*tokens.shape, -1)
        emissions: Tensor = self.output(self._apply_dropout(self.lstm(self._apply_dropout(inputs))[0]))
        return emissions

    def _embed_words(self, tokens: Array) -> Tensor:
        word_ids = self._token_features.word_ids[tokens]
        if self.training:
            # Word dropout: rare words are sometimes replaced by the unknown id, so the tagger learns to tag unknown
            # words.
            word_ids = word_ids * (
                self._rng.random(len(word_ids)) * self._token_features.frequencies[word_ids] > WORD_DROPOUT
            )
        embeddings = self._dense.index_select(0, self._to_tensor(tokens))
        if self._sparse is not None:
            rows = self._sparse[tokens]
            columns, inverse = np.unique(rows.indices, return_inverse=True)
            table = functional.embedding(self._to_tensor(columns), self.projection, sparse=True)
            offsets, weights = self._to_tensor(rows.indptr[:-1].astype(inverse.dtype)), self._to_tensor(rows.data)
            projected = functional.embedding_bag(
                self._to_tensor(inverse), table, offsets, mode="sum", per_sample_weights=weights
            )
            embeddings = torch.cat([embeddings, projected], dim=1)
        return embeddings + functional.embedding(
            self._to_tensor(word_ids), self.word_deltas, padding_idx=0, sparse=True
        )

    def _embed_characters(self, tokens: Array) -> Tensor:
        """Convolve the windows that contain no padding, and max-pool over each token."""
        windows = np.lib.stride_tricks.sliding_window_view(
            self._token_features.character_ids[tokens], FILTER_WIDTH, axis=1
        )
        is_valid = windows[:, :, -1] != PADDING
        embedded = self.character_embeddings.weight.index_select(0, self._to_tensor(windows[is_valid].ravel()))
        responses = self.filters(embedded.view(-1, FILTER_WIDTH * CHARACTER_DIM))
        return torch.segment_reduce(responses, "max", lengths=self._to_tensor(is_valid.sum(axis=1)), unsafe=True)

    def _apply_dropout(self, values: Tensor) -> Tensor:
        """Apply dropout with p = 0.5. One random integer masks eight values, where PyTorch draws one for each value."""
        if not self.training:
            return values
        random_bits = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=self._device).random_(
            generator=self._dropout_generator
        )
        return values * (random_bits.view(torch.uint8)[: values.numel()] & 2).view(values.shape).to(values.dtype)

    def _to_tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)
