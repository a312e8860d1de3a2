"""The public functions `train` and `fit`, which validate their keywords and call the pipeline in `train.py`."""

from wordlore._io.files import StrPath
from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.config import (
    Boundary,
    ConditionsLike,
    Device,
    EncodingsLike,
    ModelName,
    PatternsLike,
    PhrasesLike,
    TrainingOptions,
)
from wordlore.corpus.sources import CorpusLike
from wordlore.formats import VectorsLike
from wordlore.tokenizer import TokenizerKind
from wordlore.training.cooccurrence.counts import Counts
from wordlore.training.gensim_keywords import GENSIM_KEYWORD_HINTS
from wordlore.training.inputs import VocabularyLike
from wordlore.training.results import TrainedModel
from wordlore.training.train import train_model
from wordlore.validation import validate_parameters_with
from wordlore.vectors import Vectors


@validate_parameters_with(GENSIM_KEYWORD_HINTS)
def train(
    corpus: CorpusLike | Counts,
    *,
    output: StrPath | None = None,
    vocabulary: VocabularyLike | None = None,
    init: VectorsLike | None = None,
    model: ModelName | None = None,
    dim: int | None = None,
    window: int | None = None,
    epochs: int | None = None,
    x_max: float = 10.0,
    alpha: float = 0.75,
    learning_rate: float | None = None,
    all_cells: bool = False,
    no_morphology: bool = False,
    pull: float | None = None,
    seed: int = 0,
    min_count: int | None = None,
    max_vocab: int | None = None,
    phrases: PhrasesLike = None,
    tokenizer: TokenizerKind | None = None,
    keep_case: bool | None = None,
    keep_punctuation: bool | None = None,
    language: str | None = None,
    field: str | int | None = None,
    where: ConditionsLike = (),
    plain_text: bool = False,
    header: bool | None = None,
    exclude: PatternsLike = (),
    encoding: EncodingsLike = "utf-8",
    replace_bad_bytes: bool = False,
    boundary: Boundary | None = None,
    keep_repeats: bool = False,
    threads: int | None = None,
    memory: float | str | None = None,
    temp_dir: StrPath | None = None,
    device: Device = "cpu",
    cluster: str | None = None,
    resume: bool = False,
    checkpoint_every: float | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Vectors:
    """Train word vectors on a corpus or on co-occurrence counts.

    An option that is None is inherited from stored counts or from `init` where they fix it, and else has its default.

    Args:
        corpus: A file or directory, a list of `Path`s, a data frame, an iterable of texts or of token lists, or
            `Counts`.
        output: A file to save the vectors to, in the format of its extension. Checkpoints are stored next to it.
        vocabulary: A fixed vocabulary: a list of words, `Counts`, `Vectors`, or the path of either or of a vocab.txt.
        init: Vectors to adapt to the corpus, or the path of their file.
        model: The model to fit. Default: blended.
        dim: The dimension of the vectors. Default: 300.
        window: The number of context words on each side. Default: 15.
        epochs: The number of passes over the counts. Default: fewer for a larger corpus.
        x_max: The count from which a matrix entry has full weight. Default: 10.
        alpha: The exponent of the weight of counts below `x_max`. Default: 0.75.
        learning_rate: The initial learning rate, which decays to 0. Default: 0.08 for blended, else 0.1.
        all_cells: Visit every matrix entry in every epoch, without sampling.
        no_morphology: Don't smooth the vectors of morphologically related words.
        pull: The strength of the penalty for moving away from the vectors of `init`. Default: 7.
        seed: The random seed. Default: 0.
        min_count: The minimum count of a word in the vocabulary. Default: 5.
        max_vocab: Keep only this many of the most frequent words.
        phrases: The phrases to join into words: "auto" to detect them, or a file that lists them.
        tokenizer: How text is split into tokens. Default: words.
        keep_case: Don't convert tokens to lower case.
        keep_punctuation: Keep punctuation marks as tokens, as taggers need.
        language: An ISO 639 code for language-specific rules, such as tr for Turkish I.
        field: The name or number of the column with the text.
        where: Use only the documents whose fields match, as in party=Green or year=1945..1990.
        plain_text: Read whole lines, even of a table.
        header: Whether a table has a header row. Default: detected.
        exclude: Skip the files and directories that match these patterns.
        encoding: The encoding of all files, or GLOB=NAME for those that match a pattern. Default: utf-8.
        replace_bad_bytes: Read bytes that can't be decoded as a token separator.
        boundary: The unit of text at which windows stop. Default: paragraph for hard-wrapped prose, else line.
        keep_repeats: Count a duplicated passage each time it occurs.
        threads: The number of threads. Default: all cores.
        memory: The memory limit, such as 2GB. More data goes to disk. Default: 70% of what is free.
        temp_dir: The directory for data that exceeds `memory`. Default: the output's, or the system's.
        device: The device to train on. Default: cpu.
        cluster: The address of a Ray cluster, or "local".
        resume: Continue this run from its checkpoint.
        checkpoint_every: The seconds between checkpoints. Default: so that they take about 1% of the time.
        progress: A callback that receives a `Progress`, possibly from another thread.

    Returns:
        The vectors, with the resolved options and the losses in their `record`.

    Raises:
        InvalidTypeError: If a keyword is unknown, or an argument has the wrong type.
        InvalidValueError: If an argument is out of range, or conflicts with another or with stored counts.
        WordloreError: If the corpus can't be read, the run doesn't fit in memory, or training diverges.
    """
    options = TrainingOptions.from_keywords(
        model=model,
        dim=dim,
        window=window,
        epochs=epochs,
        x_max=x_max,
        alpha=alpha,
        learning_rate=learning_rate,
        all_cells=all_cells,
        no_morphology=no_morphology,
        pull=pull,
        seed=seed,
        min_count=min_count,
        max_vocab=max_vocab,
        phrases=phrases,
        tokenizer=tokenizer,
        keep_case=keep_case,
        keep_punctuation=keep_punctuation,
        language=language,
        field=field,
        where=where,
        plain_text=plain_text,
        header=header,
        exclude=exclude,
        encoding=encoding,
        replace_bad_bytes=replace_bad_bytes,
        boundary=boundary,
        keep_repeats=keep_repeats,
        threads=threads,
        memory=memory,
        temp_dir=temp_dir,
        device=device,
        cluster=cluster,
        resume=resume,
        checkpoint_every=checkpoint_every,
    )
    return train_model(corpus, options, output, vocabulary, init, progress, keep_parameters=False).vectors


@validate_parameters_with(GENSIM_KEYWORD_HINTS)
def fit(
    corpus: CorpusLike | Counts,
    *,
    output: StrPath | None = None,
    vocabulary: VocabularyLike | None = None,
    init: VectorsLike | None = None,
    model: ModelName | None = None,
    dim: int | None = None,
    window: int | None = None,
    epochs: int | None = None,
    x_max: float = 10.0,
    alpha: float = 0.75,
    learning_rate: float | None = None,
    all_cells: bool = False,
    no_morphology: bool = False,
    pull: float | None = None,
    seed: int = 0,
    min_count: int | None = None,
    max_vocab: int | None = None,
    phrases: PhrasesLike = None,
    tokenizer: TokenizerKind | None = None,
    keep_case: bool | None = None,
    keep_punctuation: bool | None = None,
    language: str | None = None,
    field: str | int | None = None,
    where: ConditionsLike = (),
    plain_text: bool = False,
    header: bool | None = None,
    exclude: PatternsLike = (),
    encoding: EncodingsLike = "utf-8",
    replace_bad_bytes: bool = False,
    boundary: Boundary | None = None,
    keep_repeats: bool = False,
    threads: int | None = None,
    memory: float | str | None = None,
    temp_dir: StrPath | None = None,
    device: Device = "cpu",
    cluster: str | None = None,
    resume: bool = False,
    checkpoint_every: float | None = None,
    progress: ProgressCallback = ignore_progress,
) -> TrainedModel:
    """Train word vectors as `train` does, and keep the parameters of each fit.

    An option that is None is inherited from stored counts or from `init` where they fix it, and else has its default.

    Args:
        corpus: A file or directory, a list of `Path`s, a data frame, an iterable of texts or of token lists, or
            `Counts`.
        output: A file to save the vectors to, in the format of its extension. Checkpoints are stored next to it.
        vocabulary: A fixed vocabulary: a list of words, `Counts`, `Vectors`, or the path of either or of a vocab.txt.
        init: Vectors to adapt to the corpus, or the path of their file.
        model: The model to fit. Default: blended.
        dim: The dimension of the vectors. Default: 300.
        window: The number of context words on each side. Default: 15.
        epochs: The number of passes over the counts. Default: fewer for a larger corpus.
        x_max: The count from which a matrix entry has full weight. Default: 10.
        alpha: The exponent of the weight of counts below `x_max`. Default: 0.75.
        learning_rate: The initial learning rate, which decays to 0. Default: 0.08 for blended, else 0.1.
        all_cells: Visit every matrix entry in every epoch, without sampling.
        no_morphology: Don't smooth the vectors of morphologically related words.
        pull: The strength of the penalty for moving away from the vectors of `init`. Default: 7.
        seed: The random seed. Default: 0.
        min_count: The minimum count of a word in the vocabulary. Default: 5.
        max_vocab: Keep only this many of the most frequent words.
        phrases: The phrases to join into words: "auto" to detect them, or a file that lists them.
        tokenizer: How text is split into tokens. Default: words.
        keep_case: Don't convert tokens to lower case.
        keep_punctuation: Keep punctuation marks as tokens, as taggers need.
        language: An ISO 639 code for language-specific rules, such as tr for Turkish I.
        field: The name or number of the column with the text.
        where: Use only the documents whose fields match, as in party=Green or year=1945..1990.
        plain_text: Read whole lines, even of a table.
        header: Whether a table has a header row. Default: detected.
        exclude: Skip the files and directories that match these patterns.
        encoding: The encoding of all files, or GLOB=NAME for those that match a pattern. Default: utf-8.
        replace_bad_bytes: Read bytes that can't be decoded as a token separator.
        boundary: The unit of text at which windows stop. Default: paragraph for hard-wrapped prose, else line.
        keep_repeats: Count a duplicated passage each time it occurs.
        threads: The number of threads. Default: all cores.
        memory: The memory limit, such as 2GB. More data goes to disk. Default: 70% of what is free.
        temp_dir: The directory for data that exceeds `memory`. Default: the output's, or the system's.
        device: The device to train on. Default: cpu.
        cluster: The address of a Ray cluster, or "local".
        resume: Continue this run from its checkpoint.
        checkpoint_every: The seconds between checkpoints. Default: so that they take about 1% of the time.
        progress: A callback that receives a `Progress`, possibly from another thread.

    Returns:
        The vectors, and each fit's word rows, context rows, biases and losses.

    Raises:
        InvalidTypeError: If a keyword is unknown, or an argument has the wrong type.
        InvalidValueError: If an argument is out of range, or conflicts with another or with stored counts.
        WordloreError: If the corpus can't be read, the run doesn't fit in memory, or training diverges.
    """
    options = TrainingOptions.from_keywords(
        model=model,
        dim=dim,
        window=window,
        epochs=epochs,
        x_max=x_max,
        alpha=alpha,
        learning_rate=learning_rate,
        all_cells=all_cells,
        no_morphology=no_morphology,
        pull=pull,
        seed=seed,
        min_count=min_count,
        max_vocab=max_vocab,
        phrases=phrases,
        tokenizer=tokenizer,
        keep_case=keep_case,
        keep_punctuation=keep_punctuation,
        language=language,
        field=field,
        where=where,
        plain_text=plain_text,
        header=header,
        exclude=exclude,
        encoding=encoding,
        replace_bad_bytes=replace_bad_bytes,
        boundary=boundary,
        keep_repeats=keep_repeats,
        threads=threads,
        memory=memory,
        temp_dir=temp_dir,
        device=device,
        cluster=cluster,
        resume=resume,
        checkpoint_every=checkpoint_every,
    )
    return train_model(corpus, options, output, vocabulary, init, progress, keep_parameters=True)
