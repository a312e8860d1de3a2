"""The vocabulary that tasks are evaluated on: the rows of one language, and inferred rows for unknown words."""

from collections.abc import Iterable, Mapping

from wordlore.errors import InvalidValueError
from wordlore.evaluation.similarity import SimilarityTask
from wordlore.evaluation.task import Task, TextTask
from wordlore.naming import Param
from wordlore.vectors import Part, Vectors
from wordlore.vectors.algebra import stack_rows
from wordlore.vectors.languages import get_language_prefix


def select_language(
    vectors: Vectors, tasks: Mapping[str, Task], language: str | None
) -> tuple[Vectors, dict[str, Task]]:
    """Restrict multilingual `vectors` to `language`. For two codes, as in `fr,de`, prefix the tasks' pairs instead."""
    if len(vectors.languages) < 2:
        return vectors, dict(tasks)
    if language is None:
        first, second, *_ = vectors.languages
        raise InvalidValueError(
            f"The vectors have the languages {', '.join(vectors.languages)}. "
            f"Select one with {Param('language', first)}, "
            f"or use {Param('language', f'{first},{second}')} for cross-lingual pairs.",
            parameter="language",
        )
    if "," not in language:
        return vectors.language(language), dict(tasks)
    first, second = (get_language_prefix(vectors, code.strip()) for code in language.split(",", 1))
    prefixed_tasks: dict[str, Task] = {}
    for name, task in tasks.items():
        if not isinstance(task, SimilarityTask):
            raise InvalidValueError(
                f"Only word pairs can be cross-lingual. For {name}, {Param('language')} must be one code.",
                parameter="language",
            )
        prefixed_tasks[name] = SimilarityTask(
            [pair._replace(first=first + pair.first, second=second + pair.second) for pair in task.pairs]
        )
    return vectors, prefixed_tasks


def retokenize_task(task: Task, vectors: Vectors) -> Task:
    """Return `task` with its raw texts, if it has any, split by the tokenizer of `vectors`, if they have one."""
    return task.retokenize(vectors.tokenizer) if vectors.tokenizer and isinstance(task, TextTask) else task


def append_inferred_rows(vectors: Vectors, words: Iterable[str]) -> Vectors:
    """Return `vectors` with an additional row for each of `words` that is unknown and can be inferred."""
    unknown_words = [match.word for match in vectors.lookup(dict.fromkeys(words)) if match.matched is None]
    inferred = vectors.guess(word for word in unknown_words if word not in vectors.key_to_index)
    parts = {
        name: Part(stack_rows([part.matrix, inferred.parts[name].matrix]), part.features)
        for name, part in vectors.parts.items()
    }
    return vectors.replace(words=[*vectors, *inferred], parts=parts, counts=None)
