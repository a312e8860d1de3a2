"""The four models, each a list of fits.

A fit minimizes, over the nonzero cells of a count matrix X,

    sum of f(X_ij) * (w_i . c_j + b_i + b'_j - ln X_ij)^2,   where f(x) = min(1, (x / x_max)^alpha).

    symmetric      X counts both sides     dim columns       result w + c
    asymmetric     X counts the left side  dim columns       result w + c
    concatenated   X counts the left side  dim / 2 columns   parts `left` (w) and `right` (c)    (Shi & Li)

`blended` joins a symmetric fit and a narrower left one, and adds to the objective. See `_plan_blended_fits`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from wordlore.config import ModelOptions
from wordlore.training.cooccurrence.specs import MatrixSpec

# For `blended`: the relative frequency above which a word is subsampled, the window of the left and right parts, and
# the fraction of `dim` that each of them gets.
_SUBSAMPLING = 2e-4
_DIRECTIONAL_WINDOW = 3
_DIRECTIONAL_DIM_FRACTION = 0.16
# The corpus size at which size-dependent settings have their nominal values.
_TYPICAL_TOKENS = 16e6
# A symmetric matrix tolerates more sampling, since it has each pair of words twice.
_SAMPLING_THRESHOLDS = {"blended": 1, "symmetric": 0.75, "asymmetric": 0.5, "concatenated": 0.5}


@dataclass(frozen=True)
class Fit:
    """One factorization. With one name in `parts` its result is w + c; with two, w and c."""

    name: str
    spec: MatrixSpec
    parts: tuple[str, ...]
    dim: int
    epochs: int
    x_max: float
    alpha: float
    learning_rate: float
    seed: int
    # A cell with a lower weight is sampled in only some epochs, and then has this weight. 0 disables sampling.
    sampling: float
    # Cells with fewer expected visits in the whole fit are dropped at random, and the survivors get this many.
    min_visits: float = 1
    decay: float = 0
    # Each visit to a cell adds one negative sample, of at most this multiple of its weight. See `Schedule`.
    zero_weight: float = 0
    # A row's step size is learning_rate / sqrt(epsilon + damping * G), where G sums its squared weighted errors.
    epsilon: float = 1
    damping: float = 3e-4


def resolve_learning_rate(options: ModelOptions) -> ModelOptions:
    """Return `options` with the model's default learning rate, if it has none."""
    return _fill_defaults(options, {"learning_rate": 0.08 if options.model == "blended" else 0.1})


def resolve_epochs(options: ModelOptions, token_count: int) -> ModelOptions:
    """Return `options` with the default epochs. A small corpus has few cells per word, so it needs more."""
    if options.model != "blended":
        return _fill_defaults(
            options, {"epochs": min(max(round(16 * (_TYPICAL_TOKENS / token_count) ** 0.4), 15), 100)}
        )
    # Low-dimensional rows are cheaper to train, and gain more from additional epochs.
    dim_factor = min(max(300 / options.dim, 1), 4) ** 0.6
    return _fill_defaults(
        options, {"epochs": round(dim_factor * min(max(26 * (_TYPICAL_TOKENS / token_count) ** 0.32, 10), 33))}
    )


def _fill_defaults(options: ModelOptions, defaults: Mapping[str, Any]) -> ModelOptions:
    return replace(options, **{name: value for name, value in defaults.items() if getattr(options, name) is None})


def get_matrix_specs(options: ModelOptions) -> list[MatrixSpec]:
    """Return the matrices that the model needs."""
    left = MatrixSpec("left", options.window, False)
    if options.model == "blended":
        near = left if options.window <= _DIRECTIONAL_WINDOW else MatrixSpec("near", _DIRECTIONAL_WINDOW, False)
        return [MatrixSpec("thinned", options.window, True, _SUBSAMPLING), near]
    return [MatrixSpec("symmetric", options.window, True) if options.model == "symmetric" else left]


def plan_fits(options: ModelOptions, token_count: int, *, adapting: bool = False) -> list[Fit]:
    """Return the fits of the model. `options` must have its epochs and learning rate resolved."""
    assert options.epochs and options.learning_rate
    is_concatenated = options.model == "concatenated"
    base_fit = Fit(
        name=options.model,
        spec=get_matrix_specs(options)[-1],
        parts=("left", "right") if is_concatenated else (options.model,),
        dim=options.dim // 2 if is_concatenated else options.dim,
        epochs=options.epochs,
        x_max=options.x_max,
        alpha=options.alpha,
        learning_rate=options.learning_rate,
        seed=options.seed,
        sampling=0 if options.all_cells else _SAMPLING_THRESHOLDS[options.model],
    )
    return (
        _plan_blended_fits(base_fit, get_matrix_specs(options)[0], token_count, adapting)
        if options.model == "blended"
        else [base_fit]
    )


def _plan_blended_fits(base_fit: Fit, subsampled: MatrixSpec, token_count: int, adapting: bool) -> list[Fit]:
    """Return a symmetric fit for a word's topic, and a fit of Shi & Li's two parts over a short window for its syntax.

    Both add weight decay and negative samples, which keep unrelated rare words apart. The symmetric fit's decay falls
    as the corpus grows, and negative samples lose weight as fewer pairs are rare. Initial steps are large, since a rare
    word gets few updates. With `adapting`, the vectors must stay in their space, so there is only the symmetric fit.
    """
    decay = min(max(0.01 * (_TYPICAL_TOKENS / token_count) ** 0.4, 0.002), 0.03)
    topical = replace(base_fit, name="symmetric", spec=subsampled, parts=("symmetric",), decay=decay, zero_weight=1)
    if adapting:
        return [topical]
    # A small corpus needs all of its cells, and has the memory for them.
    min_visits = min(max(2 * token_count / _TYPICAL_TOKENS, 1), 2)
    directional_dim = round(_DIRECTIONAL_DIM_FRACTION * base_fit.dim)
    topical = replace(
        topical, dim=base_fit.dim - 2 * directional_dim, epsilon=0.008, damping=4e-4, min_visits=min_visits
    )
    directional = replace(
        base_fit, name="sides", parts=("left", "right"), dim=directional_dim, decay=0.03, zero_weight=0.3
    )
    return [topical, replace(directional, epsilon=0.1, damping=2e-3)] if directional_dim else [topical]
