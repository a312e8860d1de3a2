"""Reproduce Faruqui & Dyer (2015). See docs/faruqui-dyer.md."""

import argparse
import sys

import wordlore
from reproduce import corpora, report
from reproduce.faruqui_dyer import sections
from reproduce.faruqui_dyer.experiments import ENRICHED, SPARSE, TASKS, build_table_vectors, run_ablation
from reproduce.verdicts import NOT_RUN
from wordlore.lexicon import SOURCES
from wordlore.resources import locate


def parse_source_argument(text):
    name, _, path = text.partition("=")
    if name not in SOURCES or not path:
        sys.exit(f"Error: --source takes NAME=FILE, not {text!r}. The names are: {', '.join(SOURCES)}.")
    return name, report.validate_file_argument(path)


def build_parser():
    parser = argparse.ArgumentParser("python -m reproduce.faruqui_dyer", description=__doc__)
    add_corpus_argument = parser.add_mutually_exclusive_group(required=True).add_argument
    add_corpus_argument("--corpus", type=report.validate_file_argument, metavar="FILE", help="the text for LSA")
    add_corpus_argument(
        "--wikipedia", nargs="+", type=report.validate_file_argument, metavar="FILE", help="or extracts, as .bz2"
    )
    add_argument = parser.add_argument
    add_argument(
        "--skipgram",
        type=report.validate_file_argument,
        metavar="FILE",
        help="by default, NLTK's sample of the Google News vectors",
    )
    add_argument(
        "--real-lengths",
        type=report.validate_file_argument,
        metavar="FILE",
        help="adds a row with skip-gram scaled to these vectors",
    )
    add_argument(
        "--glove",
        type=report.validate_file_argument,
        metavar="FILE",
        help="by default, GloVe 6B 300d, which is a download of 862 MB",
    )
    add_argument(
        "--source",
        type=parse_source_argument,
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="your copy of one lexicon",
    )
    add_argument("--dim", type=int, default=300, help="the dimension of LSA and Ling Dense")
    add_argument("--min-count", type=int, default=10, help="the minimum count of LSA's words")
    return parser


def build_sections(options, cache):
    rows = build_table_vectors(
        cache,
        skipgram=options.skipgram or locate("skipgram-googlenews", "pruned.word2vec.txt"),
        glove=options.glove or locate("glove-6b", "glove.6B.300d.txt"),
        corpus=options.corpus or corpora.prepare_wikipedia(cache, options.wikipedia),
        dim=options.dim,
        min_count=options.min_count,
        custom_sources=dict(options.source),
        real_lengths=options.real_lengths,
    )
    report_sections = dict.fromkeys(("Table 1", "Table 2"), (NOT_RUN, ()))
    if rows[SPARSE]:
        sparse = wordlore.load(rows[SPARSE])
        report_sections = {"Table 1": sections.report_sizes(sparse), "Table 2": sections.report_examples(sparse)}
    results = cache.compute_scores("Table 3", rows, list(TASKS))
    report_sections["Table 3"] = sections.report_scores(rows, results)
    report_sections["Coverage"] = sections.report_coverage(rows, results)
    for row in (SPARSE, ENRICHED):
        report_sections[f"Ablation of {row}"] = sections.report_ablation(
            row, run_ablation(cache, row, rows[row], list(TASKS))
        )
    return report_sections


def main(arguments=None):
    report.run_command(build_parser(), "faruqui-dyer", build_sections, arguments)


if __name__ == "__main__":
    main()
