"""Counting from text, which is read once and then counted shard by shard for each matrix."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from wordlore._io.storage import ArrayStore
from wordlore._runtime.context import RunContext
from wordlore._runtime.progress import Progress
from wordlore.config import TrainingOptions
from wordlore.corpus.chunks import Chunk
from wordlore.corpus.encoder import read_corpus
from wordlore.corpus.sources import Corpus
from wordlore.corpus.vocabulary import Vocabulary, build_vocabulary
from wordlore.corpus.workspace import Workspace
from wordlore.training.cooccurrence.segments import Segment, SubsampledIds, encode_segments
from wordlore.training.cooccurrence.specs import MatrixSpec
from wordlore.training.cooccurrence.stripes import CountRows, StoredRows, add_rows, compute_grid_size
from wordlore.training.cooccurrence.windows import Shard

# With several shards, the fraction of the time that passes before their counts are summed.
_SHARD_TIME_FRACTION = 0.75


def read_text(
    corpus: Corpus, options: TrainingOptions, words: list[str] | None, run: RunContext, store: ArrayStore
) -> "Tokens":
    """Tokenize a corpus into `store`, and choose its vocabulary unless `words` fixes it."""
    run.budget.spill.require_disk_space(corpus.plain_text_bytes, "The tokens")
    with run.create_store() as scratch:
        workspace = Workspace(
            store, scratch, run.pool, run.budget.reader_count, run.budget.vocabulary_bytes, run.progress
        )
        chunks, tokenizer = read_corpus(corpus, options, workspace)
    vocabulary = build_vocabulary(chunks, options.vocabulary, run.budget.vocabulary_bytes, run.pool, words)
    return Tokens(chunks, replace(vocabulary, tokenizer=tokenizer))


@dataclass(frozen=True)
class Tokens:
    """A tokenized corpus, as chunks that each have a local word list."""

    chunks: Sequence[Chunk]
    vocabulary: Vocabulary

    def encode(self, run: RunContext) -> "EncodedCorpus":
        """Return the corpus in its compact form, which is stored until `run` ends."""
        store = run.exit_stack.enter_context(run.create_store())
        return EncodedCorpus(encode_segments(self.chunks, self.vocabulary, store, run.pool), self.vocabulary)


@dataclass(frozen=True)
class EncodedCorpus:
    """A corpus as ids of its vocabulary, from which any matrix can be counted."""

    segments: Sequence[Segment]
    vocabulary: Vocabulary

    def map_stripes[Result](
        self,
        spec: MatrixSpec,
        convert: Callable[[CountRows, int], Result],
        run: RunContext,
        stage: str,
        indices: range | None = None,
    ) -> Iterator[Result]:
        """Count a matrix, or only its stripes with these `indices`, and yield the result of `convert` for each."""
        word_count, stripe_count = len(self.vocabulary), compute_grid_size(self.vocabulary)
        indices = range(stripe_count) if indices is None else indices
        run.progress(Progress(stage, 0, 1))
        ids = SubsampledIds(self.segments, spec.compute_keep_probabilities(self.vocabulary.counts), run.pool)
        shard_starts = range(0, max(len(ids), 1), run.budget.shard_tokens)

        def count_shard[Output](
            start: int, convert_shard: Callable[[CountRows, int], Output], span: tuple[float, float]
        ) -> Iterator[Output]:
            stop = min(start + shard_starts.step, len(ids))
            shard = Shard(ids.read_range(start - spec.window, stop + spec.window), spec, word_count, run.pool)
            return run.map_stripes(
                lambda index: convert_shard(shard.count_stripe(index, stripe_count), index), indices, stage, span
            )

        if len(shard_starts) == 1:
            yield from count_shard(0, convert, (0, 1))
            return
        shard_counts: list[list[StoredRows]] = []
        with run.create_store() as store:
            spans = pairwise(np.linspace(0, _SHARD_TIME_FRACTION, len(shard_starts) + 1).tolist())
            for start, span in zip(shard_starts, spans, strict=True):
                shard_counts.append(list(count_shard(start, lambda rows, _: rows.put_in_store(store), span)))
                if start == 0:
                    cell_count = sum(len(rows.columns) for rows in shard_counts[0])
                    run.budget.spill.require_disk_space(
                        12 * cell_count * (len(ids) / shard_starts.step - 1), "The counts"
                    )

            def sum_shards(index: int) -> Result:
                runs = (stripes[indices.index(index)].load() for stripes in shard_counts)
                return convert(add_rows(runs, word_count), index)

            yield from run.map_stripes(sum_shards, indices, stage, (_SHARD_TIME_FRACTION, 1))
