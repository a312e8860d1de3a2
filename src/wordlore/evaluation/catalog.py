"""The named tasks and the published files that they are read from. Heavy modules are imported per task."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from wordlore._io.tables import Schema, read_table
from wordlore._io.tables.schema import PAIR_COLUMNS
from wordlore._runtime.progress import ProgressCallback
from wordlore.errors import InvalidValueError, format_suggestions, import_optional
from wordlore.evaluation.analogy import AnalogyTask
from wordlore.evaluation.pairs import Pair, read_pairs
from wordlore.evaluation.questions import Question, build_questions_from_pairs, read_questions
from wordlore.evaluation.similarity import SimilarityTask
from wordlore.evaluation.splits import Splits, split_holdout
from wordlore.evaluation.tagging.conll import read_tagged_sentences
from wordlore.evaluation.tagging.task import TaggingTask
from wordlore.evaluation.task import Task

QUICK_TASKS = ("ws353", "rg65", "simlex", "simverb", "men", "rw", "google")
TEST_TASKS = (*QUICK_TASKS, "sst", "np", "pos", "chunking")
# Tasks for choosing options. Only `msr`, which is not filtered, overlaps with a test set.
TUNING_TASKS = ("simverb-dev", "men-dev", "msr", "msr-dev", "bats", "sst-dev", "np-dev", "pos-dev", "chunking-dev")
TASK_GROUPS = {"quick": QUICK_TASKS, "all": TEST_TASKS}

_PAIR_FILES = {
    "ws353": ("wordsim353", "combined.tab"),
    "rg65": ("wordsim-faruqui", "EN-RG-65.txt"),
    "simlex": ("simlex999", "SimLex-999.txt"),
    "simverb": ("simverb3500", "SimVerb-3000-test.txt"),
    "men": ("men", "MEN_dataset_lemma_form.test"),
    "rw": ("wordsim-faruqui", "EN-RW-STANFORD.txt"),
    "simverb-dev": ("simverb3500", "SimVerb-500-dev.txt"),
    "men-dev": ("men", "MEN_dataset_lemma_form.dev"),
}
_QUESTION_FILES = {"google": ("google-analogies", "questions-words.txt"), "msr": ("msr-analogies", "msr.csv")}
_BATS_RELATIONS = (
    "country - capital",
    "country - language",
    "UK_city - county",
    "name - nationality",
    "name - occupation",
    "animal - young",
    "animal - sound",
    "animal - shelter",
    "things - color",
    "male - female",
)

_Locator = Callable[[str, str], Path]


def resolve_task_names(requested: Iterable[str]) -> list[str]:
    """Expand the groups and comma-separated lists in `requested` into distinct task names."""
    names: list[str] = []
    for name in (piece.strip().lower() for entry in requested for piece in entry.split(",")):
        if name not in (*TEST_TASKS, *TUNING_TASKS, *TASK_GROUPS):
            raise InvalidValueError(
                f"There is no task {name!r}.{format_suggestions(name, TEST_TASKS + TUNING_TASKS, 60)} "
                f"The tasks are: {', '.join(TEST_TASKS)}; for tuning: {', '.join(TUNING_TASKS)}; or quick or all.",
                parameter="tasks",
            )
        names += TASK_GROUPS.get(name, [name])
    return list(dict.fromkeys(names))


def load_task(name: str, progress: ProgressCallback) -> Task:
    from wordlore import resources

    locate = partial(resources.locate, progress=progress)
    base_name, is_tuning = name.removesuffix("-dev"), name in TUNING_TASKS
    if name in _PAIR_FILES:
        test_pairs = _load_test_pairs(locate) if is_tuning else set()
        return SimilarityTask(
            [pair for pair in _load_pairs(name, locate) if _make_pair_key(pair.first, pair.second) not in test_pairs]
        )
    if name == "bats":
        return AnalogyTask(_load_bats(locate))
    if base_name in _QUESTION_FILES:
        questions = read_questions(locate(*_QUESTION_FILES[base_name]), quiet=True)
        if name.endswith("-dev"):
            test_pairs = _load_test_pairs(locate)
            questions = [question for question in questions if test_pairs.isdisjoint(_make_question_keys(question))]
        return AnalogyTask(questions)
    if base_name == "sst":
        from wordlore.evaluation.labeled import read_treebank
        from wordlore.evaluation.sentiment import SentenceTask

        treebank = read_treebank(locate("sst", "trainDevTestTrees_PTB.zip"))
        return SentenceTask.from_splits(treebank.with_dev_as_test() if is_tuning else treebank)
    if base_name == "np":
        from wordlore.evaluation.bracketing import BracketingTask

        return BracketingTask.from_file(locate("np-bracketing", "dataset.txt"), tuning=is_tuning)
    # Fail before the download if PyTorch is missing.
    import_optional("torch", "torch")
    if base_name == "pos":
        splits = Splits(
            *(read_tagged_sentences(locate("ark-twitter-pos", f"oct27.{part}"), quiet=True) for part in Splits._fields)
        )
    else:
        # CoNLL-2000 has no development set.
        train, test = (
            read_tagged_sentences(locate("conll2000", f"{part}.txt.gz"), quiet=True) for part in ("train", "test")
        )
        splits = Splits(*split_holdout(train, 16), test)
    return TaggingTask(splits.with_dev_as_test() if is_tuning else splits)


def _load_pairs(name: str, locate: _Locator) -> list[Pair]:
    pairs = read_pairs(locate(*_PAIR_FILES[name]), quiet=True)
    if name.startswith("men"):
        # The words in MEN's splits have part-of-speech suffixes, as in `sun-n`.
        return [Pair(first[:-2], second[:-2], score) for first, second, score in pairs]
    return pairs


def _load_bats(locate: _Locator) -> list[Question]:
    test_pairs, questions = _load_test_pairs(locate), []
    for number, relation in enumerate(_BATS_RELATIONS, 1):
        path = locate("bats-encyclopedic", f"E{number:02} [{relation}].txt")
        rows = read_table(path, Schema("pairs", PAIR_COLUMNS), header=False, quiet=True).frame.iter_rows()
        pairs = [
            (a, answers)
            for _, a, answers in rows
            if all(_make_pair_key(a, b) not in test_pairs for b in answers.split("/"))
        ]
        questions += build_questions_from_pairs(pairs, relation)
    return questions


def _load_test_pairs(locate: _Locator) -> set[frozenset[str]]:
    rated_pairs = {
        _make_pair_key(pair.first, pair.second)
        for name in _PAIR_FILES
        if name in TEST_TASKS
        for pair in _load_pairs(name, locate)
    }
    return rated_pairs.union(*map(_make_question_keys, read_questions(locate(*_QUESTION_FILES["google"]), quiet=True)))


def _make_question_keys(question: Question) -> Sequence[frozenset[str]]:
    return [
        _make_pair_key(question.a, question.b),
        *(_make_pair_key(question.c, answer) for answer in question.answers),
    ]


def _make_pair_key(first: str, second: str) -> frozenset[str]:
    return frozenset((first.lower(), second.lower()))
