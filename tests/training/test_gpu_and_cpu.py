"""One suite for every device. Without a GPU, the real kernel runs in Triton's interpreter, so inputs are tiny."""

import logging
import os
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest

import wordlore
from wordlore._runtime.parallel import open_thread_pool
from wordlore.config import MODELS
from wordlore.training.backends.cpu.engine import CpuEngine
from wordlore.training.backends.gpu import device as gpu
from wordlore.training.backends.gpu.launches import Launches, Shape, compute_saturating_shape
from wordlore.training.cooccurrence.specs import MatrixSpec
from wordlore.training.grid import CHUNK, Stripe
from wordlore.training.models import Fit
from wordlore.training.parameters import initialize_parameters
from wordlore.training.sampling import CODE_COUNT, GOLDEN_RATIO_STEP, PROBABILITY_SCALE, decode_counts
from wordlore.training.schedule import Schedule

INTERPRET = {"TRITON_INTERPRET": "1"}
IS_INSTALLED = all(map(find_spec, ("torch", "triton")))
HAS_GPU = IS_INSTALLED and "TRITON_INTERPRET" not in os.environ and import_module("torch").cuda.is_available()
# Triton chooses between compiling and interpreting when it is first imported, which other tests may also cause.
if IS_INSTALLED:
    with mock.patch.dict(os.environ, {} if HAS_GPU else INTERPRET):
        from wordlore.training.backends.gpu.engine import GpuEngine

INTERPRETER = pytest.param(
    "interpreter",
    marks=pytest.mark.skipif(
        HAS_GPU or not IS_INSTALLED, reason="needs the gpu extra and, beside a GPU, TRITON_INTERPRET=1"
    ),
)
CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU"))
FIT = Fit(
    "test",
    MatrixSpec("left", 2, False),
    ("test",),
    dim=20,
    epochs=3,
    x_max=10,
    alpha=0.75,
    learning_rate=0.1,
    seed=1,
    sampling=0,
)
COUNTS = decode_counts()


def on_devices(*devices):
    return pytest.mark.parametrize("device", devices, indirect=True)


on_all_devices, on_gpu = on_devices("cpu", INTERPRETER, CUDA), on_devices(INTERPRETER, CUDA)


@pytest.fixture
def device(request, monkeypatch):
    if request.param == "interpreter":
        monkeypatch.setenv("TRITON_INTERPRET", "1")
    return "cpu" if request.param == "cpu" else "cuda"


@pytest.fixture
def engine(device, monkeypatch):
    with open_thread_pool(2) as pool:

        def create_engine(problem, shape=None):
            schedule, stripes = problem.schedule, problem.stripes
            if shape is not None:
                monkeypatch.setattr("wordlore.training.backends.gpu.launches.compute_max_in_flight", lambda *_: 10**6)
            instance = CpuEngine(schedule, stripes, pool) if device == "cpu" else GpuEngine(schedule, stripes, shape)
            instance.load(problem.create_parameters())
            return instance

        yield create_engine


def build_stripe(blocks):
    """Return a stripe from each block's list of (row, column, code)."""
    chunked = []
    for cells in blocks:
        table = np.pad(np.reshape(cells, (-1, 3)), ((0, -len(cells) % CHUNK), (0, 0)))
        chunked.append(table[:, [2, 0, 1]].reshape(-1, CHUNK, 3).transpose(0, 2, 1).ravel().astype(np.uint16))
    return Stripe(np.concatenate(chunked), np.cumsum([0, *map(len, chunked)]), sum(map(len, blocks)))


class Problem:
    """Random cells, as the engines take them and as plain tuples. They share no row, unless drawn `among` a few."""

    def __init__(self, lengths, *, height=None, among=None, scale=1.0, **changes):
        generator, self.size = np.random.default_rng(0), len(lengths)
        self.fit, self.height, self.scale = replace(FIT, **changes), height or int(np.max(lengths)), scale
        self.counts = np.rint(np.exp(generator.uniform(0, 4, self.size * self.height)))
        self.schedule, self.cells, self.stripes = Schedule(self.fit, self.size, self.counts), {}, []
        for group, group_lengths in enumerate(lengths):
            for partner, length in enumerate(group_lengths):
                rows, columns = (generator.choice(among or self.height, length, replace=bool(among)) for _ in range(2))
                codes = np.searchsorted(COUNTS, np.exp(generator.uniform(-3, 4, length)))
                self.cells[group, partner] = list(zip(rows, columns, codes, strict=True))
            self.stripes.append(build_stripe([self.cells[group, partner] for partner in range(self.size)]))

    def create_parameters(self):
        """Return parameters far from the usual initialization, so that every term of the update matters."""
        parameters, generator = (
            initialize_parameters(self.fit, self.size * self.height, self.size),
            np.random.default_rng(1),
        )
        parameters.rows[:] *= 3 * self.scale * self.fit.dim**0.5
        parameters.bias_and_accumulator[:] += generator.random(parameters.bias_and_accumulator.shape) * [1, 30]
        return parameters

    def iter_steps(self, group, partner, epoch):
        """Yield the cells that are trained together, a pair that shares no row or a single cell, with their decay."""
        fit, phase, sampled = self.fit, int(self.schedule.phases[group, partner]), {}
        for index, (row, column, code) in enumerate(self.cells[group, partner]):
            weight = min(1, COUNTS[code] / fit.x_max) ** fit.alpha
            visit_rate, keep_probability = (
                int(self.schedule.sampling.visit_rates[code]),
                self.schedule.sampling.keep_probabilities[code],
            )
            if (index * GOLDEN_RATIO_STEP + phase + epoch * visit_rate) % PROBABILITY_SCALE < visit_rate:
                cell = (
                    (0, group, row),
                    (1, partner, column),
                    np.log(COUNTS[code]),
                    weight * PROBABILITY_SCALE / (visit_rate * keep_probability),
                )
                sampled.setdefault(index // CHUNK, []).append(cell)
        for chunk_index, cells in sampled.items():
            decay = 4 * fit.decay * ((chunk_index + phase + epoch) % 4 == 0)
            for pair in (cells[start : start + 2] for start in range(0, len(cells), 2)):
                shared = len({row for cell in pair for row in cell[:2]}) < 2 * len(pair)
                yield from [([cell], decay) for cell in pair] if shared else [(pair, decay)]

    def build_negative_sample(self, i, j, weight):
        """Return the negative sample of rows `i` and `j`. A left window of two words has the weight 1 + 1/2."""
        first, second = (self.counts[row * self.size + group] for _, group, row in (i, j))
        typical = np.log(1.5 / self.counts.sum()) + 2 * np.median(np.log(self.counts))
        expected = np.log(1.5 * first * second / self.counts.sum()) - max(typical + 1.5, 0)
        return i, j, min(expected, -2), weight * self.fit.zero_weight * np.clip((-1 - expected) / 2, 0, 1)

    def run_reference(self, epochs, *, stale=False):
        """Run sequential steps in float64. With `stale`, each step reads the values from the start of its block."""
        fit, size, totals = self.fit, self.size, []
        rows, bias_and_accumulator = (array.astype(np.float64) for array in self.create_parameters())
        for epoch in range(epochs):
            loss = updates = 0
            for stratum, group in np.ndindex(size, size):
                rate_fraction = 1 - (epoch + stratum / size) / fit.epochs
                seen = (rows.copy(), bias_and_accumulator.copy()) if stale else (rows, bias_and_accumulator)
                for cells, decay in self.iter_steps(group, (group + stratum) % size, epoch):
                    loss += self.apply_step(cells, decay, rate_fraction, *seen, rows, bias_and_accumulator)
                    updates += len(cells)
            totals.append((loss, updates))
        return (rows, bias_and_accumulator), totals

    def apply_step(self, cells, chunk_decay, rate_fraction, seen_rows, seen_extras, rows, bias_and_accumulator):
        fit, loss = self.fit, 0
        vector = {row: seen_rows[row].copy() for cell in cells for row in cell[:2]}
        bias, sums = ({row: seen_extras[row][field] for row in vector} for field in (0, 1))
        step = {
            row: fit.learning_rate * rate_fraction / np.sqrt(fit.epsilon + fit.damping * sums[row]) for row in vector
        }
        squares = [vector[i] @ vector[i] + vector[j] @ vector[j] for i, j, _, _ in cells]
        terms = [(*cell, squared_norm, chunk_decay) for cell, squared_norm in zip(cells, squares, strict=True)]
        for first_cell, other in [cells, cells[::-1]] if len(cells) == 2 else []:
            terms.append((*self.build_negative_sample(first_cell[0], other[1], first_cell[3]), sum(squares), 0))
        weighted_errors = {row: [] for row in vector}
        for i, j, target, weight, bound, decay in terms:
            error = vector[i] @ vector[j] + bias[i] + bias[j] - target
            weighted_error = weight * error / max(1, weight * max(step[i], step[j]) * bound)
            loss += weight * error**2
            for row, other in ((i, j), (j, i)):
                rows[row] -= step[row] * (weighted_error * vector[other] + decay * weight * vector[row])
                weighted_errors[row].append(weighted_error)
        for row, row_errors in weighted_errors.items():
            squared = np.square(row_errors).sum()
            bias_and_accumulator[row] += -rate_fraction * sum(row_errors) / np.sqrt(sums[row] + squared), squared
        return loss


def run_epochs(engine, epochs):
    return [engine.run_epoch(epoch, lambda rate_fraction: None) for epoch in epochs]


def assert_matches_reference(engine, problem, epochs=2, **keywords):
    totals, (parameters, expected) = run_epochs(engine, range(epochs)), problem.run_reference(epochs, **keywords)
    assert [total.updates for total in totals] == [updates for _, updates in expected]
    np.testing.assert_allclose([total.loss for total in totals], [loss for loss, _ in expected], rtol=1e-4)
    for array, expected_array in zip(engine.get_parameters(), parameters, strict=True):
        np.testing.assert_allclose(array, expected_array, rtol=1e-4, atol=2e-5)


@on_all_devices
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"sampling": 0.5},
        {"x_max": 3, "alpha": 0.4},
        {"decay": 0.3, "damping": 0.1, "epsilon": 0.2},
        {"zero_weight": 0.7, "sampling": 0.25},
        {"scale": 6, "damping": 0.1, "zero_weight": 2},
    ],
    ids=["all cells", "sampled", "weights", "decay", "negative samples", "clipped errors"],
)
def test_epochs_match_plain_numpy_steps(engine, changes):
    problem = Problem([[CHUNK + 9, 0], [CHUNK, 17]], **changes)
    assert_matches_reference(engine(problem), problem)


@on_all_devices
def test_decay_reaches_every_chunk_within_four_epochs(engine):
    problem = Problem([[CHUNK + 5]], decay=0.3, epochs=4)
    assert_matches_reference(engine(problem), problem, epochs=4)


@on_all_devices
def test_ids_and_codes_use_all_of_their_16_bits(engine):
    problem = Problem([[40]], height=1 << 16, dim=3, x_max=1e6, sampling=1)
    problem.cells[0, 0] += [(65_535, 65_535, 60_000)]
    problem.stripes = [build_stripe([problem.cells[0, 0]])]
    assert_matches_reference(engine(problem), problem)


@on_all_devices
@pytest.mark.parametrize("dim", [1, 48, 204, 300, 512, 1100])
def test_every_dim_matches_in_the_hardware_launch_shape(engine, dim):
    problem = Problem([[5, 2], [0, 3]], dim=dim, sampling=0.5, zero_weight=1)
    assert_matches_reference(engine(problem, compute_saturating_shape(dim, 2112)), problem, epochs=1)


@on_devices("cpu", INTERPRETER)
@pytest.mark.parametrize("zero_weight", [0, 1])
def test_cells_that_share_rows_are_trained_in_order_when_one_pair_is_in_flight(engine, zero_weight):
    problem = Problem([[9, 4], [5, 7]], height=200, among=3, zero_weight=zero_weight)
    assert_matches_reference(engine(problem, Shape(programs=1, pairs=1)), problem)


@on_gpu
def test_no_step_is_lost_when_cells_in_flight_share_a_row(engine):
    problem = Problem([[2]])
    problem.cells[0, 0] *= 4
    problem.stripes = [build_stripe([problem.cells[0, 0]])]
    assert_matches_reference(engine(problem, Shape(programs=1, pairs=4)), problem, stale=True)


@on_gpu
def test_programs_that_share_a_block_visit_every_cell_once(engine):
    problem = Problem([[5 * CHUNK + 3]], sampling=0.5)
    instance = engine(problem, Shape(programs=4, pairs=16))
    assert instance.launches.programs.tolist() == [[4]]
    assert_matches_reference(instance, problem, epochs=3)


def test_chunks_come_in_another_order_in_every_epoch():
    problem = Problem([[30 * CHUNK, 7 * CHUNK], [11 * CHUNK, 0]], height=50, among=50)
    launches = Launches(problem.schedule, problem.stripes, Shape(1, 1))
    for chunks in (30, 7, 11):
        orders = {tuple(np.arange(chunks) * launches.compute_chunk_stride(epoch) % chunks) for epoch in range(10)}
        assert len(orders) > 3
        assert all(sorted(order) == list(range(chunks)) for order in orders)


def plan_launches(rows, columns, max_shape=None):
    """Return the launches of a 2 x 2 grid in which every block has these cells."""
    stripe = build_stripe([np.column_stack([rows, columns, np.full(len(rows), np.searchsorted(COUNTS, 20))])] * 2)
    return Launches(Schedule(FIT, 2, np.ones(2)), [stripe] * 2, max_shape or Shape(programs=100_000, pairs=1))


@pytest.mark.parametrize(
    ("ids", "in_flight"),
    [
        (np.zeros(9600, int), 2),
        (np.arange(9600) % 10, 10),
        (np.where(np.arange(9600) % 12, np.arange(9600), 0), 8 * 12),
    ],
    ids=["one row", "one cell on each of ten rows", "eight cells on a row that has a twelfth"],
)
def test_row_collisions_limit_the_cells_in_flight(ids, in_flight):
    for launches in (plan_launches(ids, np.arange(9600)), plan_launches(np.arange(9600), ids)):
        assert (2 * launches.programs * launches.shape.pairs == in_flight).all()


def test_cells_without_collisions_saturate_the_device():
    launches = plan_launches(np.arange(9600), np.arange(9600), Shape(programs=100, pairs=1))
    assert (launches.programs.sum(axis=1).tolist(), launches.shape.pairs) == ([100, 100], 1)


@on_all_devices
def test_parameters_can_be_changed_and_loaded_between_epochs(engine):
    problem = Problem([[6, 3], [4, 5]])
    reused, fresh = engine(problem), engine(problem)
    run_epochs(reused, [0])
    changed, copied = reused.get_parameters(), problem.create_parameters()
    changed.rows[:] *= 0.5
    copied.rows[:], copied.bias_and_accumulator[:] = changed
    reused.load(changed)
    fresh.load(copied)
    assert run_epochs(reused, [1])[0] == pytest.approx(run_epochs(fresh, [1])[0])
    np.testing.assert_array_equal(reused.get_parameters().rows, fresh.get_parameters().rows)


@on_all_devices
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_row_that_has_diverged_shows_in_the_loss(engine, value):
    problem = Problem([[6]])
    instance, parameters = engine(problem), problem.create_parameters()
    parameters.rows[0, 0, 3, 0] = value
    instance.load(parameters)
    assert not np.isfinite(run_epochs(instance, [0])[0].loss)


@on_gpu
@pytest.mark.parametrize(
    ("capacity", "resident_count", "transfer_count"), [(9 * 192, 3, 3), (9 * 192 - 1, 1, 5), (4 * 192, 0, 6)]
)
def test_streaming_gives_the_same_as_resident_cells(
    engine, monkeypatch, caplog, capacity, resident_count, transfer_count
):
    problem = Problem([[9, 8, 7], [6, 9, 4], [3, 7, 7]], sampling=0.5)
    tables = 9 * 5 * 8 + CODE_COUNT * 16 + problem.schedule.log_factors.nbytes
    monkeypatch.setattr(gpu, "get_free_memory", lambda: problem.create_parameters().nbytes + tables + 2 * capacity)
    with caplog.at_level(logging.INFO):
        instance = engine(problem)
    assert (instance.resident_strata, "can't hold all cells" in caplog.text) == (resident_count, resident_count < 3)
    assert len(instance._cells) <= capacity
    with mock.patch.object(instance.launches, "get_blocks", wraps=instance.launches.get_blocks) as blocks:
        assert_matches_reference(instance, problem)
    assert blocks.call_count == transfer_count


@on_gpu
def test_rejects_parameters_that_exceed_device_memory(engine, monkeypatch):
    monkeypatch.setattr(gpu, "get_free_memory", lambda: 5_000_000)
    with pytest.raises(wordlore.WordloreError, match=r"about 13\.6 MB on the GPU, which has 5\.0 MB") as caught:
        engine(Problem([[3]], height=5100, dim=300))
    assert caught.value.parameter == "device"


@on_gpu
def test_rejects_largest_fit_before_counting(device, monkeypatch):
    monkeypatch.setattr(gpu, "get_free_memory", lambda: 5_000_000)
    with pytest.raises(wordlore.WordloreError, match=r"1,000,000 words need about 2\.4 GB on the GPU"):
        gpu.check_parameters_fit(1_000_000, [FIT, replace(FIT, dim=300)])


def generate_texts(words=12, lines=60, length=8):
    """Return lines that each draw from the even words or from the odd ones."""
    generator = np.random.default_rng(0)
    return [[f"w{2 * n + line % 2}" for n in generator.integers(0, words // 2, length)] for line in range(lines)]


TINY = {"dim": 12, "window": 3, "epochs": 6, "min_count": 1}


@pytest.fixture
def epochs_on_gpu(monkeypatch):
    """The epochs that the GPU's engine has run."""
    epochs = []
    if IS_INSTALLED:
        original = GpuEngine.run_epoch
        monkeypatch.setattr(
            GpuEngine, "run_epoch", lambda *arguments: epochs.append(arguments[1]) or original(*arguments)
        )
    return epochs


@on_all_devices
@pytest.mark.parametrize("model", MODELS)
def test_every_model_lowers_its_loss_as_on_the_cpu(device, model, epochs_on_gpu):
    vectors = wordlore.train(generate_texts(), model=model, device=device, **TINY)
    expected = wordlore.train(generate_texts(), model=model, **TINY)
    assert len(epochs_on_gpu) == sum(map(len, expected.record["losses"].values())) * (device == "cuda")
    assert (vectors.index_to_key, vectors.vector_size) == (expected.index_to_key, 12)
    assert vectors.record["options"] == expected.record["options"]
    for name, losses in expected.record["losses"].items():
        assert vectors.record["losses"][name][-1] < vectors.record["losses"][name][0]
        assert vectors.record["losses"][name][-1] == pytest.approx(losses[-1], rel=0.2)


@on_all_devices
def test_with_all_cells_the_loss_is_the_objective_of_the_paper(device):
    # At this x_max every cell is light enough to be sampled, and the last epoch hardly moves anything.
    options = TINY | {"model": "symmetric", "x_max": 1000, "epochs": 12}
    fitted = wordlore.fit(generate_texts(), device=device, all_cells=True, **options).fits["symmetric"]
    counts = wordlore.count(generate_texts(), model="symmetric", window=3, min_count=1).symmetric.tocoo()
    scores = fitted.word_rows @ fitted.context_rows.T + fitted.word_biases[:, None] + fitted.context_biases
    objective = (counts.data / 1000) ** 0.75 * (scores[counts.row, counts.col] - np.log(counts.data)) ** 2
    assert fitted.losses[-1] == pytest.approx(objective.mean(), rel=0.05)


@on_all_devices
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_an_error_and_saves_nothing(device, tmp_path):
    with pytest.raises(wordlore.WordloreError) as caught:
        wordlore.train(
            generate_texts(), model="symmetric", device=device, learning_rate=1e39, output=tmp_path / "v.lore", **TINY
        )
    assert caught.value.parameter == "learning_rate"
    assert not list(tmp_path.iterdir())


@on_all_devices
def test_interrupted_run_resumes_from_its_checkpoint(device, tmp_path, epochs_on_gpu):
    def interrupt_training(progress):
        if progress.stage.startswith("Training") and progress.done >= 3:
            raise KeyboardInterrupt

    options = TINY | {"model": "symmetric", "device": device}
    with pytest.raises(KeyboardInterrupt):
        wordlore.train(
            generate_texts(), output=tmp_path / "v.lore", checkpoint_every=0, progress=interrupt_training, **options
        )
    wordlore.train(generate_texts(), output=tmp_path / "v.lore", resume=True, **options)
    assert epochs_on_gpu == list(range(6)) * (device == "cuda")
    resumed, uninterrupted = wordlore.load(tmp_path / "v.lore"), wordlore.train(generate_texts(), **options)
    np.testing.assert_allclose(resumed.vectors, uninterrupted.vectors, atol=0.05 if HAS_GPU and device == "cuda" else 0)


@on_devices(CUDA)
@pytest.mark.parametrize("model", MODELS)
def test_thousands_of_cells_in_flight_reach_the_loss_of_the_cpu(device, model):
    ranks = np.random.default_rng(0).zipf(1.2, (20_000, 100)) % 20_000
    corpus = [[f"w{rank}" for rank in line] for line in ranks.tolist()]
    gpu_losses, cpu_losses = (
        wordlore.train(corpus, model=model, dim=100, device=device_name).record["losses"]
        for device_name in (device, "cpu")
    )
    for name, losses in cpu_losses.items():
        assert gpu_losses[name][-1] == pytest.approx(losses[-1], rel=0.03)
