"""The order in which blocks are trained. It is the same on every backend and machine.

An epoch has K strata. In stratum s, word group a is paired with context group (a + s) % K, so a worker that owns
consecutive word groups sends one context group to its neighbor per stratum.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from wordlore._runtime.jit import random_key
from wordlore.training.models import Fit
from wordlore.training.parameters import Parameters
from wordlore.training.sampling import PROBABILITY_SCALE, Sampling, decode_counts
from wordlore.types import Array

# With E the logarithm of its expected count, a negative sample has the target min(E, NEGATIVE_MAX_TARGET). Its weight
# is scaled by clip((NEGATIVE_CUTOFF - E) * NEGATIVE_SLOPE, 0, 1), since a pair with a higher E has probably occurred.
NEGATIVE_MAX_TARGET, NEGATIVE_CUTOFF, NEGATIVE_SLOPE = -2.0, -1.0, 0.5
# If most words are frequent, as item ids may be, no negative sample would have weight. Expected counts are therefore
# scaled down until the negative sample of two median words has a weight of 0.25.
_MAX_MEDIAN_LOG_FACTOR = (NEGATIVE_CUTOFF - 0.25 / NEGATIVE_SLOPE) / 2
# Weight decay applies to the chunks where (chunk index + phase + epoch) % DECAY_PERIOD is 0, multiplied by this period.
DECAY_PERIOD = 4


class Schedule:
    """The tables of one fit that the kernels read. `size` is K.

    `loss_table[code]` is a cell's target and weight, and `phases` has a random offset for each block; see `Sampling`.
    The sampled cells of a chunk are paired in order, and the crossed rows of a pair are its two negative samples.
    `log_factors[group, row]` has a value for each word, and the sum of two is the logarithm of their expected count.
    """

    def __init__(self, fit: Fit, size: int, counts: Array) -> None:
        self.fit, self.size, self.sampling = fit, size, Sampling(fit)
        self.loss_table: Array = np.column_stack([np.log(decode_counts()), self.sampling.weights]).astype(np.float32)
        generator = np.random.default_rng(random_key("sampling", fit.seed, fit.name))
        self.phases: Array = generator.integers(PROBABILITY_SCALE, size=(size, size))
        log_factors = np.log(fit.spec.compute_expected_factors(counts))
        log_factors = np.append(
            log_factors - max(np.median(log_factors) - _MAX_MEDIAN_LOG_FACTOR, 0), np.zeros(-len(counts) % size)
        )
        self.log_factors: Array = np.ascontiguousarray(log_factors.reshape(-1, size).T, np.float32)

    def get_partner(self, group: Any, stratum: Any) -> Any:
        """Return the context group of word `group` in `stratum`. Both may be integers or arrays."""
        return (group + stratum) % self.size

    def get_rate_fraction(self, epoch: int, stratum: Any) -> Any:
        """Return the fraction of the initial learning rate. Its linear decay to 0 removes the noise of sampling."""
        return 1 - (epoch * self.size + stratum) / (self.fit.epochs * self.size)


class EpochTotals(NamedTuple):
    """The sum of weight * error^2 over the visited cells, and their number."""

    loss: float
    updates: int


class Engine(Protocol):
    """Runs the epochs of one fit on a backend."""

    def load(self, parameters: Parameters) -> None:
        """Set the parameters that the next epoch starts from."""

    def run_epoch(self, epoch: int, on_progress: "FractionCallback") -> EpochTotals: ...

    def get_parameters(self) -> Parameters:
        """Return the current parameters. Call it only between epochs."""


class FractionCallback(Protocol):
    def __call__(self, fraction: float, /) -> None:
        """Receive the completed `fraction` of a step."""
