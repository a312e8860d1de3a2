"""The training pipeline: read the input, run each fit, and assemble the vectors."""

import logging
import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wordlore._io.files import StrPath
from wordlore._runtime.budget import release_freed_memory
from wordlore._runtime.context import RunContext, start_run
from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore._version import __version__
from wordlore.config import (
    TrainingOptions,
    format_record,
)
from wordlore.corpus.sources import Corpus, CorpusLike
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.errors import InvalidValueError, import_optional
from wordlore.formats import VectorsLike, resolve_output_format
from wordlore.formatting import format_size
from wordlore.naming import Param
from wordlore.training.adaptation import AnchorPenalty, InitialVectors
from wordlore.training.backends.gpu import device as gpu
from wordlore.training.blending import blend_parts
from wordlore.training.checkpoint import Checkpoint, DivergedError, open_checkpoint
from wordlore.training.cooccurrence.counts import Counts
from wordlore.training.cooccurrence.specs import create_no_pairs_error
from wordlore.training.cooccurrence.stripes import compute_grid_size
from wordlore.training.cooccurrence.tokens import EncodedCorpus, read_text
from wordlore.training.executor import Executor, LocalExecutor
from wordlore.training.inputs import Input, VocabularyLike, find_input, resolve_input
from wordlore.training.memory import plan_memory
from wordlore.training.models import Fit, get_matrix_specs, plan_fits, resolve_epochs
from wordlore.training.morphology import find_candidates
from wordlore.training.parameters import initialize_parameters
from wordlore.training.results import FitResult, TrainedModel, extract_parts
from wordlore.training.schedule import Schedule
from wordlore.types import Array
from wordlore.vectors import Vectors
from wordlore.vectors.morphological_neighbors import MorphologicalNeighbors

_log = logging.getLogger(__name__)
# Far above any parameter of a converging run, and small enough for a sum of squares to stay finite.
_MAX_PARAMETER = 1e6


def train_model(
    corpus: CorpusLike | Corpus | Counts,
    options: TrainingOptions,
    output: StrPath | None,
    vocabulary: VocabularyLike | None,
    init: VectorsLike | None,
    progress: ProgressCallback,
    *,
    keep_parameters: bool,
) -> TrainedModel:
    """Train vectors with validated `options`, and save them if `output` is not None.

    Without `keep_parameters`, each fit's parameters are freed when it ends, and the result's `fits` is empty.
    """
    if 0 < options.model.alpha <= 0.1:
        message = "%s is the exponent of GloVe's weights, usually 0.75. What gensim calls alpha is %s."
        _log.warning(message, Param("alpha"), Param("learning_rate"))
    runtime = options.runtime
    if runtime.device == "cuda":
        gpu.require_gpu()
    unresolved = find_input(corpus)
    if output is not None:
        corpus_files = unresolved.file_identities if isinstance(unresolved, Corpus) else ()
        resolve_output_format(output, [corpus, *corpus_files, vocabulary, init])

    initial = None if init is None else InitialVectors(init)
    if initial is not None:
        options = initial.resolve_options(options)
    elif options.model.pull is not None:
        raise InvalidValueError(f"{Param('pull')} requires {Param('init')}.", parameter="pull")

    with open_checkpoint(output, runtime) as checkpoint, start_run(runtime, progress, output) as run:
        resolved = resolve_input(unresolved, options, vocabulary, run)
        identity = resolved.options.to_record() | {
            "device": runtime.device,
            "init": initial and initial.compute_fingerprint(),
        }
        executor = _create_executor(run, checkpoint)
        source = _read_input(resolved, run, checkpoint, identity)
        options = replace(resolved.options, model=resolve_epochs(resolved.options.model, source.vocabulary.token_count))
        fits = _plan_run(source.vocabulary, options, run, adapting=initial is not None)
        anchor = None if initial is None else AnchorPenalty(initial, source.vocabulary, options.model.pull or 0)

        is_blended, candidate_search = len(fits) > 1, None
        if is_blended and not options.model.no_morphology:
            # The search depends on spelling alone, so it overlaps with counting and training.
            release_freed_memory()
            candidate_search = run.pool.submit(
                partial(find_candidates, source.vocabulary.words, source.vocabulary.counts)
            )
        results: dict[str, FitResult] = {}
        parts: dict[str, Array] = {}
        losses: dict[str, list[float]] = {}
        for fit in fits:
            results[fit.name] = _run_fit(fit, source, executor, run, checkpoint, anchor, show_name=is_blended)
            release_freed_memory()
            parts |= extract_parts(results[fit.name], run.pool)
            losses[fit.name] = results[fit.name].losses
            if not keep_parameters:
                del results[fit.name]
        candidates = None if candidate_search is None else candidate_search.result()
        neighbors = blend_parts(parts, source.vocabulary, run.pool.threads, candidates) if is_blended else None
        metadata = {
            "made_by": f"wordlore {__version__} train",
            "corpus": resolved.file_names,
            "tokens": source.vocabulary.token_count,
            "options": options.to_record(),
            "losses": losses,
        }
        vectors = _build_vectors(source.vocabulary, parts, neighbors, metadata, anchor)
        if output is not None:
            progress(Progress("Saving", 0, 1))
            vectors.save(output)
            progress(Progress("Saving", 1, 1))
    return TrainedModel(vectors, results)


def _plan_run(vocabulary: Vocabulary, options: TrainingOptions, run: RunContext, *, adapting: bool) -> list[Fit]:
    """Log the resolved options, and return the model's fits after checking that there is enough memory for them."""
    fits = plan_fits(options.model, vocabulary.token_count, adapting=adapting)
    _log.info("%s\nOptions: %s", vocabulary.format_summary(), format_record(options.to_record()))
    _log.info("Using %d threads and at most %s.", run.pool.threads, format_size(run.budget.limit))
    plan_memory(run.budget, vocabulary, get_matrix_specs(options.model), fits)
    if run.runtime.device == "cuda":
        gpu.check_parameters_fit(len(vocabulary), fits)
    return fits


def _build_vectors(
    vocabulary: Vocabulary,
    parts: dict[str, Array],
    neighbors: MorphologicalNeighbors | None,
    metadata: dict[str, Any],
    anchor: AnchorPenalty | None,
) -> Vectors:
    # A word of a fixed vocabulary that never occurs still has its random initialization. Zeros mark it as missing.
    unseen = np.setdiff1d(np.flatnonzero(vocabulary.counts == 0), () if anchor is None else anchor.ids)
    for matrix in parts.values():
        matrix[unseen] = 0
    vectors = Vectors(
        vocabulary.words,
        parts,
        counts=vocabulary.counts,
        morphological_neighbors=neighbors,
        record=metadata,
        tokenizer=vocabulary.tokenizer,
    )
    return vectors if anchor is None else anchor.merge_with_initial(vectors)


def _create_executor(run: RunContext, checkpoint: Checkpoint) -> Executor:
    if run.runtime.cluster is None:
        return LocalExecutor(run, checkpoint)
    import_optional("ray", "ray")
    from wordlore.training.backends.cluster.driver import ClusterExecutor

    return ClusterExecutor(run)


def _read_input(
    resolved: Input, run: RunContext, checkpoint: Checkpoint, identity: dict[str, Any]
) -> EncodedCorpus | Counts:
    """Read the input, or load its tokens from `checkpoint`. `identity` and the corpus's hash identify the run."""
    with run.create_store() as store:
        if resolved.counts is None and not resolved.corpus.is_rereadable:
            streamed_tokens = read_text(resolved.corpus, resolved.options, resolved.words, run, store)
            fingerprint = resolved.compute_fingerprint(streamed_tokens)
            checkpoint.claim_directory(lambda: {**identity, "corpus": fingerprint})
            return streamed_tokens.encode(run)
        checkpoint.claim_directory(lambda: {**identity, "corpus": resolved.compute_fingerprint()})
        if resolved.counts is not None:
            return resolved.counts
        if (tokens := checkpoint.load_tokens()) is None:
            tokens = read_text(resolved.corpus, resolved.options, resolved.words, run, store)
            checkpoint.check_vocabulary(tokens.vocabulary, stable=resolved.options.tokenizer.kind == "whitespace")
            checkpoint.save_tokens(tokens)
        return tokens.encode(run)


def _run_fit(
    fit: Fit,
    source: EncodedCorpus | Counts,
    executor: Executor,
    run: RunContext,
    checkpoint: Checkpoint,
    anchor: AnchorPenalty | None,
    *,
    show_name: bool,
) -> FitResult:
    word_count, group_count = len(source.vocabulary), compute_grid_size(source.vocabulary)
    suffix = f" {fit.name}" * show_name
    losses = checkpoint.load_losses(fit.name)
    if len(losses) >= fit.epochs:
        parameters = checkpoint.restore_parameters(fit.name, initialize_parameters(fit, word_count, group_count))
        return FitResult(fit, parameters, source.vocabulary, losses)

    def report_progress(fraction: float) -> None:
        note = f"epoch {min(len(losses) + 1, fit.epochs)} of {fit.epochs}"
        if losses:
            note += f", loss {losses[-1]:.4f}"
        run.progress(Progress("Training" + suffix, len(losses) + fraction, fit.epochs, note))

    release_freed_memory()
    schedule = Schedule(fit, group_count, source.vocabulary.counts)
    with executor.open_engine(source, schedule, "Counting" + suffix) as (engine, cell_count):
        if not cell_count:
            raise create_no_pairs_error()
        _log.info("The %s fit has %s cells.", fit.name, f"{cell_count:,}")
        # The parameters are allocated after counting, which has used the same memory.
        release_freed_memory()
        parameters = initialize_parameters(fit, word_count, group_count, run.pool.map)
        if anchor is not None:
            anchor.initialize_rows(fit, parameters)
        engine.load(checkpoint.restore_parameters(fit.name, parameters))
        for epoch in range(len(losses), fit.epochs):
            losses.append(engine.run_epoch(epoch, report_progress).loss / cell_count)
            if not math.isfinite(losses[-1]):
                raise _create_divergence_error(fit)
            if anchor is not None:
                parameters = engine.get_parameters()
                anchor.apply_penalty(fit, parameters, schedule.get_rate_fraction(epoch, group_count // 2))
                engine.load(parameters)
            if checkpoint.should_save_parameters(parameters.nbytes, finished=len(losses) == fit.epochs):
                checkpoint.save_parameters(fit.name, engine.get_parameters(), losses)
            report_progress(0)
        parameters = engine.get_parameters()
    groups = (group for role_rows in parameters.rows for group in role_rows)
    if not all(run.pool.map(lambda group: np.abs([group.min(), group.max()]).max() < _MAX_PARAMETER, groups)):
        raise _create_divergence_error(fit)
    return FitResult(fit, parameters, source.vocabulary, losses)


def _create_divergence_error(fit: Fit) -> DivergedError:
    return DivergedError(
        f"Training diverged with {Param('learning_rate', fit.learning_rate)}, and nothing was saved. Lower it.",
        parameter="learning_rate",
    )
