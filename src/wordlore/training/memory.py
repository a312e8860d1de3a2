"""The memory estimate for counting and fitting a model."""

from collections.abc import Sequence

from wordlore._runtime.budget import MemoryBudget
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.training import morphology
from wordlore.training.cooccurrence.specs import MatrixSpec
from wordlore.training.cooccurrence.stripes import compute_grid_size
from wordlore.training.cooccurrence.windows import compute_max_cells
from wordlore.training.models import Fit
from wordlore.training.parameters import pad_dim


def plan_memory(
    budget: MemoryBudget, vocabulary: Vocabulary, specs: Sequence[MatrixSpec], fits: Sequence[Fit] = ()
) -> None:
    """Divide `budget` for counting `specs` and training `fits`. Raise `InvalidValueError` if they exceed it."""
    word_count, group_count = len(vocabulary), compute_grid_size(vocabulary)
    # The word and context rows of each fit, their biases and accumulators, and the result.
    fit_bytes = [4 * word_count * (2 * (pad_dim(fit.dim) + 2) + len(fit.parts) * fit.dim) for fit in fits]
    if len(fits) > 1:
        # Morphological candidates are searched during the first fit, and blending copies one part after the last.
        fit_bytes[0] += word_count * morphology.BYTES_PER_WORD
        fit_bytes[-1] += 4 * word_count * fits[0].dim
    max_stripe_cells = max(
        compute_max_cells(vocabulary.counts, spec, word_count)[::group_count].sum() for spec in specs
    )
    budget.allocate_stages(len(vocabulary), vocabulary.token_count, max_stripe_cells, fit_bytes)
