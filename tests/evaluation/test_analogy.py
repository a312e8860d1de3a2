import numpy as np
import pytest
from scipy.sparse import csr_array

import wordlore
from wordlore import Vectors, WordloreError
from wordlore._runtime.progress import ignore_progress
from wordlore.evaluation import EvaluationOptions, analogy, analogy_search, evaluate
from wordlore.evaluation.questions import Question, read_questions

GOOGLE = ": family\nboy girl king queen\nhe she son daughter\n: gram1-plural\ncat cats ox oxen\n"
QUESTIONS = [
    Question("boy", "girl", "king", ("queen",), "family"),
    Question("he", "she", "son", ("daughter",), "family"),
    Question("cat", "cats", "ox", ("oxen",), "gram1-plural"),
]


def write_file(tmp_path, text):
    (tmp_path / "questions.txt").write_bytes(text.encode())
    return tmp_path / "questions.txt"


@pytest.mark.parametrize(
    "text",
    [
        GOOGLE,
        "Some analogies of mine\n" + GOOGLE.replace("\n", "\r\n\r\n"),
        ": family;;;\nboy;girl;king;queen\nhe;she;son;daughter\n;;;\n: gram1-plural;;;\ncat;cats;ox;oxen\n",
        ",type,word1,word2,word3,target\n0,family,boy,girl,king,queen\n1,family,he,she,son,daughter\n"
        "2,gram1-plural,cat,cats,ox,oxen\n",
        "answer word3 word2 word1 type\nqueen king girl boy family\ndaughter son she he family\n"
        "oxen ox cats cat gram1-plural\n",
        "a,b,c,d,section\nboy,girl,king,queen,family\nhe,she,son,daughter,family\ncat,cats,ox,oxen,gram1-plural\n",
    ],
)
def test_reads_questions_in_common_layouts(tmp_path, text):
    assert read_questions(write_file(tmp_path, text)) == QUESTIONS


@pytest.mark.parametrize(("text", "detail"), [("", "no analogies"), (GOOGLE + "one two three\n", "line 6")])
def test_rejects_row_without_four_words(tmp_path, text, detail):
    with pytest.raises(WordloreError, match=detail):
        read_questions(write_file(tmp_path, text))


@pytest.mark.parametrize("method", ["add", "mul"])
@pytest.mark.parametrize("layout", ["dense", "sparse", "fused"])
def test_search_matches_full_ranking(method, layout, monkeypatch):
    for name, value in {
        "_MIN_BLOCK_SIZE": 4,
        "_MAX_BLOCK_SIZE": 50,
        "_SCORES_PER_BATCH": 500,
        "_MAX_GROUP_SIZE": 60,
    }.items():
        monkeypatch.setattr(analogy_search, name, value)
    random = np.random.default_rng(1)
    matrix = random.normal(size=(700, 24)) * (random.random((700, 24)) < 0.6)
    matrix[5] = 0
    parts = {
        "dense": matrix,
        "sparse": csr_array(matrix),
        "fused": {"a": matrix[:, :9], "b": csr_array(matrix[:, 9:])},
    }[layout]
    unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(1e-9)
    questions, expected = [], []
    for _ in range(150):
        question_rows = random.choice(40, 3, replace=False)
        a, b, c = unit[question_rows] @ unit.T
        scores = b - a + c if method == "add" else (1 + b) / 2 * (1 + c) / 2 / ((1 + a) / 2 + 1e-6)
        scores[question_rows] = -np.inf
        ranks = random.choice(4, random.integers(1, 3), replace=False)
        questions.append(Question(*map(str, question_rows), tuple(map(str, np.argsort(-scores)[ranks]))))
        expected.append(0 in ranks and 5 not in question_rows)
    outcome = analogy.AnalogyTask(questions).evaluate_vectors(
        Vectors(map(str, range(700)), parts), EvaluationOptions(method=method), ignore_progress
    )
    assert outcome.item_scores.numerators[:, 0].tolist() == expected


@pytest.fixture
def score_with_rows(tmp_path):
    """A function that scores one analogy after adding rows to a small vocabulary."""
    path = write_file(tmp_path, "man king woman queen\n")
    rows = {"man": [1, 0, 0], "king": [1, 1, 0], "woman": [0, 0, 1], "queen": [0, 1, 0.5], "pear": [1, 0, 1]}

    def compute_score(**extra_rows):
        return evaluate(Vectors(rows | extra_rows, list((rows | extra_rows).values())), analogies=path)[0].score

    return compute_score


@pytest.mark.parametrize(("word", "expected"), [("Woman", 100), ("Queen", 100), ("lady", 0)])
def test_case_variants_count_as_one_word(score_with_rows, word, expected):
    assert score_with_rows(**{word: [-0.3, 0.7, 1]}) == expected


def test_tie_with_answer_is_incorrect(score_with_rows):
    assert (score_with_rows(), score_with_rows(twin=[0, 1, 0.5])) == (100, 0)


def test_alias_of_question_word_is_not_accepted(tmp_path):
    vectors = Vectors(["run", "walk", "pear"], np.eye(3), aliases={"ran": "run", "walked": "walk"})
    (result,) = evaluate(vectors, analogies=write_file(tmp_path, "run ran walk walked\n"))
    assert (result.score, result.covered) == (0, 1)


@pytest.mark.parametrize("unknown", ["skip", "zero"])
def test_google_equals_gensim_in_every_section(data_directory, unknown, run_with_gensim):
    def evaluate_analogies(words, values, path, unknown):
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(values.shape[1])
        keyed.add_vectors(words, values)
        return keyed.evaluate_word_analogies(path, restrict_vocab=4000, dummy4unknown=unknown == "zero")

    vectors = wordlore.load(data_directory / "glove-6b-50d" / "glove.6B.50d.top100k.txt.gz", limit=6000)
    path = data_directory / "google-analogies" / "questions-words.txt"
    total, sections = run_with_gensim(evaluate_analogies, vectors.index_to_key, vectors.vectors, path, unknown)
    (result,) = evaluate(vectors, "google", max_vocab=4000, unknown=unknown)
    assert result.score == pytest.approx(100 * total)
    counts = {section["section"]: (len(section["correct"]), len(section["incorrect"])) for section in sections[:-1]}
    counts["syntactic"] = np.sum([pair for name, pair in counts.items() if name.startswith("gram")], axis=0)
    for name, (correct, incorrect) in counts.items():
        assert result.sections[name].score == (
            pytest.approx(100 * correct / (correct + incorrect)) if correct + incorrect else None
        )
    assert (result.sections["semantic"].total, result.sections["syntactic"].total) == (8869, 10675)
