"""Reproduce Shi & Li (2025) on Wikipedia and GCIDE, or on text of your own. See docs/shi-li.md."""

import argparse
import sys
from dataclasses import replace
from importlib.util import find_spec

from reproduce import corpora, report
from reproduce.shi_li import sections
from reproduce.shi_li.experiments import PRESETS, TIMING_DIM, Experiments

STEPS = ("analogies", "neighbours", "window", "width", "times", "pos", "chunking", "preset")
EXTRAS = {"matplotlib": ("plot", {"window", "width"}), "torch": ("torch", {"pos", "chunking"})}


def build_parser():
    parser = argparse.ArgumentParser("python -m reproduce.shi_li", description=__doc__)
    add_argument = parser.add_argument
    add_argument(
        "corpora",
        nargs="*",
        type=report.validate_file_argument,
        help="your own; all steps but analogies use the first corpus alone",
    )
    add_argument(
        "--wikipedia",
        nargs="+",
        default=[],
        type=report.validate_file_argument,
        metavar="FILE",
        help="extracts, as .bz2",
    )
    add_argument(
        "--gcide", type=report.validate_file_argument, metavar="FILE", help="gcide.dict.dz, of Debian's dict-gcide"
    )
    add_argument("--preset", choices=PRESETS, default="quick", help="the settings of all steps")
    add_argument(
        "--steps", nargs="+", choices=STEPS, default=STEPS, help="`preset` is the paper's settings on one corpus"
    )
    add_argument("--windows", nargs="+", type=int, default=[2, 5, 10, 14], metavar="N")
    add_argument("--widths", nargs="+", type=int, default=[50, 100, 200, 400], metavar="N")
    add_argument(
        "--narrow",
        dest="reduced_dim",
        type=int,
        help="the dimension for taggers and windows: 100, or 500 with --preset paper",
    )
    add_argument("--seeds", type=int, default=3, help="the number of seeds for each tagger")
    add_argument("--chunking-epochs", type=int, help="the maximum: the tagger's default, or 50 with --preset paper")
    add_argument("--encoding", help="the encoding of your corpora; UTF-8 by default")
    return parser


def prepare_corpora(options, cache):
    """Return the corpus paths by name, and the path of the first corpus with its punctuation."""
    corpus_paths = {str(path): path for path in options.corpora}
    if extracts := options.wikipedia:
        corpus_paths["Wikipedia, 1 file"] = corpora.prepare_wikipedia(cache, extracts[:1])
        if extracts[1:]:
            corpus_paths[f"Wikipedia, {len(extracts)} files"] = corpora.prepare_wikipedia(cache, extracts)
    if options.gcide:
        corpus_paths["GCIDE"] = corpora.prepare_gcide(cache, options.gcide)
    if not corpus_paths:
        sys.exit("Error: there is no corpus. Name a text file, or give --wikipedia or --gcide.")
    if extracts and not options.corpora:
        return corpus_paths, corpora.prepare_punctuated_wikipedia(cache, extracts[0])
    return corpus_paths, next(iter(corpus_paths.values()))


def build_sections(options, cache):
    steps, is_quick = set(options.steps), options.preset == "quick"
    for module, (extra, dependent_steps) in EXTRAS.items():
        if steps & dependent_steps and not find_spec(module):
            sys.exit(
                f'Error: the steps {" and ".join(sorted(dependent_steps))} need {module}. Run: pip install ".[{extra}]"'
            )
    if steps & {"window", "width"}:
        from reproduce.shi_li.figure import plot_sweep
    corpus_paths, punctuated_corpus = prepare_corpora(options, cache)
    name, corpus = next(iter(corpus_paths.items()))
    reader_options = {"encoding": options.encoding} if options.encoding else {}
    settings = PRESETS[options.preset] | reader_options
    experiments = Experiments(cache, settings, options.reduced_dim or (100 if is_quick else settings["dim"]))
    paper_experiments = replace(experiments, options=PRESETS["paper"] | reader_options)
    report_sections = {}

    if "analogies" in steps:
        report_sections["Corpora"] = sections.report_sizes(
            {title: experiments.train_all_models(path) for title, path in corpus_paths.items()}
        )
        report_sections["Analogies"] = sections.report_analogies(
            {title: experiments.score_analogies(path) for title, path in corpus_paths.items()}
        )
    if "neighbours" in steps:
        report_sections["Neighbours"] = sections.report_neighbors(name, experiments.find_neighbors(corpus))
    if "window" in steps:
        results = {
            window: experiments.score_analogies(corpus, dim=experiments.reduced_dim, window=window)
            for window in options.windows
        }
        report_sections["Syntactic analogies by window"] = sections.report_sweep("window", results)
        plot_sweep(options.output_directory / "window.png", f"At width {experiments.reduced_dim}", "window", results)
    if "width" in steps:
        results = {dim: experiments.score_analogies(corpus, dim=dim) for dim in options.widths}
        text, claims = sections.report_sweep("width", results)
        report_sections["Syntactic analogies by width"] = text, [*claims, sections.build_growth_claim(results)]
        plot_sweep(options.output_directory / "width.png", f"At window {settings['window']}", "width", results)
    if "times" in steps:
        report_sections[f"Times at width {TIMING_DIM}"] = sections.report_times(experiments.measure_times(corpus))
    task_options = {"pos": {}, "chunking": {"epochs": options.chunking_epochs or (None if is_quick else 50)}}
    if tasks := [task for task in task_options if task in steps]:
        results = {
            task: experiments.score_taggers(punctuated_corpus, task, seeds=options.seeds, **task_options[task])
            for task in tasks
        }
        report_sections["Taggers"] = sections.report_tagging(results)
    if "preset" in steps and is_quick:
        name += ", the paper's settings"
        report_sections["Analogies at the paper's settings"] = sections.report_analogies(
            {name: paper_experiments.score_analogies(corpus)}
        )
        report_sections["Neighbours at the paper's settings"] = sections.report_neighbors(
            name, paper_experiments.find_neighbors(corpus)
        )
    return report_sections


def main(arguments=None):
    report.run_command(build_parser(), "shi-li", build_sections, arguments)


if __name__ == "__main__":
    main()
