"""Tagger training: Adam for the network, sparse SGD for the embeddings, and a moving average of the weights.

The averaged weights are scored. They are less noisy than the current ones, so the learning rate needs no schedule and
the development score is reliable for early stopping.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import numpy as np
import torch

from wordlore._runtime.parallel import count_usable_cores, open_thread_pool
from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.tagging.inputs import InitialEmbeddings, TokenFeatures
from wordlore.evaluation.tagging.network import Tagger
from wordlore.naming import Param
from wordlore.vectors import Array

LEARNING_RATE = 0.004
EMBEDDING_LEARNING_RATE = 3.0
MAX_BATCH_SIZE = 32
_MIN_STEPS_PER_EPOCH = 100
_MAX_BATCH_TOKENS = 4096
_AVERAGING_INTERVAL = 4
# Training stops after this many epochs and steps without an improvement of the development score.
_EARLY_STOPPING_EPOCHS = 4
_EARLY_STOPPING_STEPS = 800
_MAX_THREADS = 4
_SEED_LOCK, _THREAD_COUNT_LOCK = Lock(), Lock()


@dataclass(frozen=True)
class EncodedText:
    """Concatenated sentences as token ids, with the length of each sentence."""

    tokens: Array
    lengths: Array

    def make_batches(self, batch_size: int, rng: np.random.Generator | None = None) -> list[Array]:
        """Return arrays of token offsets, as (position, sentence), of up to `batch_size` sentences of equal length."""
        starts = self.lengths.cumsum() - self.lengths
        batches: list[Array] = []
        for length in np.unique(self.lengths):
            sentence_starts = starts[self.lengths == length]
            sentence_starts = sentence_starts if rng is None else rng.permutation(sentence_starts)
            batch_count = -(-len(sentence_starts) // max(1, min(batch_size, _MAX_BATCH_TOKENS // length)))
            batches += [
                batch_starts + np.arange(length)[:, None]
                for batch_starts in np.array_split(sentence_starts, batch_count)
            ]
        return batches if rng is None else [batches[index] for index in rng.permutation(len(batches))]


class TaggerDataset(NamedTuple):
    """The encoded splits, the training `targets`, and the function that scores predictions for `dev`."""

    token_features: TokenFeatures
    train: EncodedText
    targets: Array
    tag_count: int
    dev: EncodedText
    test: EncodedText
    score_dev_tags: Callable[[Array], float]
    epochs: int


class TaggerRun(NamedTuple):
    """The test predictions of one tagger, with the weights of its best epoch."""

    tag_ids: Array
    epoch: int
    dev_score: float


def train_taggers(
    dataset: TaggerDataset,
    initialize: Callable[[int], InitialEmbeddings],
    options: EvaluationOptions,
    progress: ProgressCallback,
) -> list[TaggerRun]:
    """Train a tagger for each seed concurrently, since operations this small gain little from multithreading."""
    if options.device == "cuda" and not torch.cuda.is_available():
        raise InvalidValueError(
            f"PyTorch finds no CUDA device. Omit {Param('device', 'cuda')}, or install a CUDA build of PyTorch.",
            parameter="device",
        )
    cores = options.threads or count_usable_cores()
    # Oversubscribe the cores: three seeds on two cores finish sooner concurrently than in two rounds.
    max_concurrency = 1 if options.device == "cuda" else min(options.seeds, options.threads or 2 * cores)
    progress_lock = Lock()

    def report_progress(step: Progress) -> None:
        pool.raise_if_stopped()
        with progress_lock:
            progress(step)

    def train_seed(seed: int) -> TaggerRun:
        return _train_tagger(dataset, initialize(seed), seed, torch.device(options.device), report_progress)

    # PyTorch's thread count is global, so concurrent calls are serialized while it is changed.
    with _THREAD_COUNT_LOCK, open_thread_pool(max_concurrency) as pool:
        threads = torch.get_num_threads()
        torch.set_num_threads(int(np.clip(cores // max_concurrency, 1, _MAX_THREADS)))
        try:
            return list(pool.map(train_seed, range(options.seed, options.seed + options.seeds)))
        finally:
            torch.set_num_threads(threads)


def _train_tagger(
    dataset: TaggerDataset, initial: InitialEmbeddings, seed: int, device: torch.device, progress: ProgressCallback
) -> TaggerRun:
    rng = np.random.default_rng(seed)
    # PyTorch initializes layers from its global generator, whose state is restored afterward.
    with _SEED_LOCK, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        tagger, averaged_tagger = (
            Tagger(dataset.token_features, initial, dataset.tag_count, device, rng) for _ in range(2)
        )
    embedding_tables = [tagger.word_deltas, tagger.projection]
    network_parameters = [
        weights for weights in tagger.parameters() if all(weights is not table for table in embedding_tables)
    ]
    adam = torch.optim.Adam(network_parameters, LEARNING_RATE, betas=(0.9, 0.98), fused=True)
    sgd = torch.optim.SGD(embedding_tables, EMBEDDING_LEARNING_RATE)
    # Small datasets need small batches to get enough steps per epoch.
    batch_size = int(np.clip(len(dataset.train.lengths) // _MIN_STEPS_PER_EPOCH, 4, MAX_BATCH_SIZE))
    best_score, best_epoch, best_state, step, stage, note = -1.0, 0, {}, 0, f"seed {seed}", ""
    for epoch in range(1, dataset.epochs + 1):
        batches = dataset.train.make_batches(batch_size, rng)
        for done, positions in enumerate(batches):
            progress(Progress(stage, epoch - 1 + done / len(batches), dataset.epochs, f"epoch {epoch}{note}"))
            targets = torch.from_numpy(dataset.targets[positions]).to(device)
            (tagger.crf.compute_loss(tagger(dataset.train.tokens[positions]), targets) / MAX_BATCH_SIZE).backward()
            for optimizer in (adam, sgd):
                optimizer.step()
                optimizer.zero_grad()
            step += 1
            if step % _AVERAGING_INTERVAL == 0 or done + 1 == len(batches):
                # The average spans about an epoch, and less in the first steps, while the weights change quickly.
                _update_average(averaged_tagger, tagger, min(1, _AVERAGING_INTERVAL / min(len(batches), step / 6)))
        if not torch.isfinite(averaged_tagger.crf.transitions).all():
            raise WordloreError("The tagger diverged, so it has no score. Check that the vectors are finite.")
        score = dataset.score_dev_tags(predict_tags(averaged_tagger, dataset.dev))
        if score > best_score:
            best_score, best_epoch, best_state = score, epoch, deepcopy(averaged_tagger.state_dict())
        elif epoch - best_epoch >= max(
            _EARLY_STOPPING_EPOCHS, min(_EARLY_STOPPING_STEPS / len(batches), 2 * _EARLY_STOPPING_EPOCHS)
        ):
            break
        note = f", development {score:.2f}, best {best_score:.2f}"
    averaged_tagger.load_state_dict(best_state)
    progress(Progress(stage, dataset.epochs, dataset.epochs, f"development {best_score:.2f} at epoch {best_epoch}"))
    return TaggerRun(predict_tags(averaged_tagger, dataset.test), best_epoch, best_score)


@torch.no_grad()
def predict_tags(tagger: Tagger, text: EncodedText) -> Array:
    tagger.eval()
    tag_ids = np.empty_like(text.tokens)
    for positions in text.make_batches(_MAX_BATCH_TOKENS):
        tag_ids[positions] = tagger.crf.decode_paths(tagger(text.tokens[positions])).cpu().numpy()
    return tag_ids


@torch.no_grad()
def _update_average(averaged_tagger: Tagger, tagger: Tagger, weight: float) -> None:
    for averaged, current in zip(averaged_tagger.parameters(), tagger.parameters(), strict=True):
        averaged.lerp_(current, weight)
