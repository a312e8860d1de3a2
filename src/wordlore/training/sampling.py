"""The 16-bit codes of counts, and the sampling of the cells that an epoch visits.

A cell whose weight f(X) is below the fit's `sampling` is visited in a fraction of about f / sampling of the epochs, and
its weight is divided by that fraction. The gradient is thus unbiased.
"""

import math

import numpy as np

from wordlore._runtime.jit import kernel_helper
from wordlore.training.cooccurrence.stripes import FIXED_POINT_ONE
from wordlore.training.models import Fit
from wordlore.types import Array

# A code is the fixed-point count, rounded once to a float of 6 + 10 bits. 0 stands for no cell.
CODE_COUNT = 1 << 16
_CODES_PER_DOUBLING = 1 << 10
_DROPPED_BITS = 13
_CODE_OF_ONE = 127 << 10

# A probability of 1 in fixed point, and the bits of that value as a float32.
PROBABILITY_SCALE = 1 << 30
PROBABILITY_SCALE_BITS = (127 + 30) << 23
# Successive multiples of this, modulo `PROBABILITY_SCALE`, form a low-discrepancy sequence.
GOLDEN_RATIO_STEP = 0x278DDE6D


@kernel_helper
def encode_count(value: int) -> int:
    bits = np.int64(np.float32(value).view(np.int32))
    return max(((bits + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS) - _CODE_OF_ONE, 1)  # type: ignore[return-value]


def decode_counts() -> Array:
    """Return the count of each code."""
    bits = (np.arange(CODE_COUNT, dtype=np.uint32) + _CODE_OF_ONE) << _DROPPED_BITS
    return bits.view(np.float32).astype(np.float64) / FIXED_POINT_ONE


class Sampling:
    """Sampling tables, indexed by code. The cell at `index` in its block is visited in an epoch if

        (index * GOLDEN_RATIO_STEP + phase + epoch * visit_rates[code]) % PROBABILITY_SCALE < visit_rates[code],

    which spaces its visits evenly. The rates have a lower bound of about `min_visits` per fit. A cell whose rate would
    be lower is stored with the probability `keep_probabilities[code]`, and otherwise takes no memory.

    The bits of a float approximate its logarithm, so a linear map from codes to bits approximates the power in f. The
    CPU kernel thus needs no table: a rate's bits are PROBABILITY_SCALE_BITS - slope * clip(full_rate_code - code, 0,
    code_range).
    """

    def __init__(self, fit: Fit) -> None:
        counts = decode_counts()
        weights = np.maximum(np.minimum(1, counts / fit.x_max) ** fit.alpha, 1e-30)
        self.full_rate_code = int(np.searchsorted(weights, fit.sampling))
        self.slope = round(min(fit.alpha, _CODES_PER_DOUBLING) * (1 << _DROPPED_BITS))
        halvings = math.log2(max(fit.epochs / fit.min_visits, 1))
        self.code_range = min(int(halvings * (1 << 23)) // max(self.slope, 1), CODE_COUNT)
        steps = np.clip(self.full_rate_code - np.arange(CODE_COUNT), 0, self.code_range)
        self.visit_rates: Array = (
            (PROBABILITY_SCALE_BITS - self.slope * steps).astype(np.int32).view(np.float32).astype(np.int64)
        )
        self.keep_probabilities: Array = np.minimum(
            1, weights / weights[max(min(self.full_rate_code - self.code_range, CODE_COUNT - 1), 0)]
        )
        self.weights: Array = weights / (self.keep_probabilities * self.visit_rates / PROBABILITY_SCALE)
        self.visit_rates[0] = 0
