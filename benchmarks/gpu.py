"""Check a GPU, sweep its launch shapes, and time commands against all cores and one core of the same machine.

    python benchmarks/gpu.py CORPUS [--large CORPUS] [--dim 300] [--skip check|sweep|commands]...

The targets are for an H100 or H200, with wiki-17M as CORPUS and 250 million tokens or more as the large corpus. A file
named AA.txt.bz2 is converted to wiki-17M first. Each GPU command runs once before it is timed, to compile the kernel.
With TRITON_INTERPRET=1, a corpus of a few lines and a small --dim, it runs without a GPU, to check the script.
"""

import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from measuring import TEST_TASKS, WORDLORE, create_parser, format_verdict, run_process, time_call
from wiki import prepare_wiki_17m

import wordlore
from wordlore._runtime.context import start_run
from wordlore._runtime.parallel import count_usable_cores
from wordlore._runtime.progress import ignore_progress
from wordlore.config import RuntimeOptions
from wordlore.training.backends.cpu.engine import CpuEngine
from wordlore.training.backends.gpu import device
from wordlore.training.grid import StripeBuilder
from wordlore.training.parameters import initialize_parameters
from wordlore.training.schedule import Schedule

TESTS = Path(__file__).parents[1] / "tests" / "training" / "test_gpu_and_cpu.py"
STAGES = ["Reading", "Counting", "Training"]
MIN_UPDATE_RATE, MIN_GPU_SPEEDUP, MAX_SCORE_LOSS = 500e6, 2, 1
# Triton's interpreter takes seconds for an epoch of a few lines, so it runs as few epochs as possible.
TIMED_EPOCHS, INTERPRETER_EPOCHS = 5, 1
# The factor on the default number of programs, and the number of pairs for each program.
SWEEP = [(0.5, 1), (1.5, 1), (2, 1), (0.5, 2), (1, 2)]


def measure_bandwidth():
    """Return the bytes read and written per second by copies that far exceed the cache."""
    import torch

    device_name, float_count = ("cpu", 1 << 16) if device.is_interpreter_enabled() else ("cuda", 1 << 28)
    source, target = torch.ones((2, float_count), device=device_name)

    def copy_repeatedly():
        for _ in range(20):
            target.copy_(source)
        target[0].item()

    return 20 * 2 * source.nbytes / min(time_call(copy_repeatedly)[0] for _ in range(5))


def measure_update_rate(engine, schedule, word_count):
    """Return the median updates per second of the epochs after the first, which compiles and transfers the entries."""
    engine.load(initialize_parameters(schedule.fit, word_count, schedule.size))
    epochs = [time_call(engine.run_epoch, epoch, lambda fraction: None) for epoch in range(schedule.fit.epochs)]
    return statistics.median(totals.updates / seconds for seconds, totals in epochs[1:])


def sweep_launch_shapes(corpus, dim):
    from wordlore.training.backends.gpu.engine import GpuEngine

    counts = wordlore.count(corpus, model="symmetric")
    fit = wordlore.fit(counts, model="symmetric", dim=dim, all_cells=True, epochs=1).fits["symmetric"].fit
    fit = replace(fit, epochs=1 + (INTERPRETER_EPOCHS if device.is_interpreter_enabled() else TIMED_EPOCHS))
    make_stripe, word_count = StripeBuilder(fit, counts.vocabulary), len(counts.words)
    schedule = Schedule(fit, make_stripe.size, counts.word_counts)
    with start_run(RuntimeOptions(), ignore_progress, None) as training_run:
        stripes = list(counts.map_stripes(fit.spec, make_stripe, training_run, "Counting"))
        cpu_rate = measure_update_rate(CpuEngine(schedule, stripes, training_run.pool), schedule, word_count)

    # An update reads and writes two rows. Rows that stay in the cache can take the rate above this bound.
    update_bytes, bandwidth, default_shape = 16 * dim, measure_bandwidth(), device.get_max_launch_shape(dim)
    entry_count = sum(stripe.matrix_entry_count for stripe in stripes)
    print(f"\nMillions of updates per second at {dim}d with all {entry_count:,} matrix entries")
    print(f"  bound {bandwidth / update_bytes / 1e6:8,.1f}  {bandwidth / 1e9:,.0f} GB/s over {update_bytes:,} bytes")
    print(f"  CPU   {cpu_rate / 1e6:8,.1f}")
    shapes = [
        default_shape._replace(programs=max(1, int(factor * default_shape.programs)), pairs=pair_count)
        for factor, pair_count in SWEEP
    ]
    for shape in [default_shape, *shapes]:
        engine = GpuEngine(schedule, stripes, shape)
        rate = measure_update_rate(engine, schedule, word_count)
        note = f"the default: {format_verdict(rate >= MIN_UPDATE_RATE)}" if shape is default_shape else ""
        print(f"  GPU   {rate / 1e6:8,.1f}  {engine.launches.shape} {note}", flush=True)


def time_commands(corpus, dim, directory, *, single_thread):
    """Time `train` with the default model on the GPU and on all cores, and with `single_thread` on one core too."""
    output = directory / "vectors.lore"
    command = [*WORDLORE, "train", corpus, "-o", output, "--dim", dim]
    if device.is_interpreter_enabled():
        command += ["--epochs", INTERPRETER_EPOCHS]
    variants = {"GPU": ["--device", "cuda"], "all cores": []} | (
        {"one core": ["--threads", 1]} if single_thread else {}
    )
    run_process(*command, *variants["GPU"])
    print(f"\n{corpus.name:20}", *(f"{name:>9}" for name in ["Total", *STAGES, *TEST_TASKS]))
    seconds, scores = {}, {}
    for name, options in variants.items():
        process = run_process(*command, *options)
        seconds[name] = process.seconds
        scores[name] = [result.score or 0 for result in wordlore.evaluate(output, TEST_TASKS, resamples=0)]
        columns = [process.seconds, *map(process.get_stage_seconds, STAGES), *scores[name]]
        print(f"  {name:18}", *(f"{value:9.1f}" for value in columns), flush=True)
    speedup = seconds["all cores"] / seconds["GPU"]
    score_loss = max(cpu - gpu for cpu, gpu in zip(scores["all cores"], scores["GPU"], strict=True))
    print(f"  The GPU is {speedup:.2f} times as fast as all cores: {format_verdict(speedup >= MIN_GPU_SPEEDUP)}")
    print(f"  Its scores are at most {score_loss:.1f} points lower: {format_verdict(score_loss <= MAX_SCORE_LOSS)}")
    if single_thread:
        print(f"  All cores are {seconds['one core'] / seconds['all cores']:.1f} times as fast as one.")


def main():
    parser = create_parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--large", type=Path, help="a second corpus, for the commands only")
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--skip", action="append", choices=["check", "sweep", "commands"], default=[])
    arguments = parser.parse_args()
    try:
        startup_seconds, _ = time_call(device.require_gpu)
    except wordlore.WordloreError as error:
        raise SystemExit(str(error)) from error
    import torch

    device_name = "Triton's interpreter, not a GPU" if device.is_interpreter_enabled() else torch.cuda.get_device_name()
    print(
        f"{device_name}; {count_usable_cores()} CPU threads; {startup_seconds:.1f} s to start PyTorch and the device",
        flush=True,
    )
    if "check" not in arguments.skip:
        selection = "interpreter" if device.is_interpreter_enabled() else "cuda"
        subprocess.run([sys.executable, "-m", "pytest", "-q", TESTS, "-k", selection], check=True)
    with tempfile.TemporaryDirectory() as directory:
        corpus = (
            prepare_wiki_17m(arguments.corpus, directory) if arguments.corpus.name == "AA.txt.bz2" else arguments.corpus
        )
        if "sweep" not in arguments.skip:
            sweep_launch_shapes(corpus, arguments.dim)
        if "commands" not in arguments.skip:
            time_commands(corpus, arguments.dim, Path(directory), single_thread=True)
            if arguments.large is not None:
                time_commands(arguments.large, arguments.dim, Path(directory), single_thread=False)


if __name__ == "__main__":
    main()
