"""Small lexicons in their published formats, laid out as a WORDLORE_DATA directory."""

import zipfile

import pytest

# Name: lexicographer file, lemmas, pointers, gloss. A lemma's senses are numbered in this order.
SYNSETS = {
    "entity.n": (3, "entity", "~ animal.n, ~ vehicle.n", "that which exists"),
    "animal.n": (5, "animal beast", "@ entity.n, ~ dog.n, ~ wolf.n, ~ mouse.n", "a living organism"),
    "dog.n": (5, "dog domestic_dog", "@ animal.n, #m pack.n", 'a tame animal that barks; "the dog ran"'),
    "wolf.n": (5, "wolf", "@ animal.n, #m pack.n", "a wild animal (not tame)"),
    "mouse.n": (5, "mouse", "@ animal.n", "a small animal"),
    "pack.n": (14, "pack", "%m dog.n, %m wolf.n", "a group of hunting animals"),
    "vehicle.n": (6, "vehicle", "@ entity.n, ~ car.n", "a machine for transport"),
    "car.n": (6, "car auto", "@ vehicle.n", "a motor vehicle"),
    "frank.n": (13, "hot_dog dog", "@ entity.n", "a sausage"),
    "kung.n": (4, "kung_fu", "@ entity.n", "a martial art"),
    "run.v": (38, "run", "", "move fast"),
    "hope.v": (37, "hope", "", "wish"),
    "hop.v": (38, "hop", "", "jump and move"),
    "happy.a": (0, "happy(a)", "! sad.a, & glad.s", "feeling joy"),
    "glad.s": (0, "glad", "& happy.a", "showing joy"),
    "sad.a": (0, "sad", "! happy.a", "not happy"),
    "happily.r": (2, "happily", "\\ happy.a", "in a happy way"),
}
POS_FILE_NAMES = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}

FRAME_TEMPLATE = """<frame name="{}" xmlns="http://framenet.icsi.berkeley.edu"><FE name="{}"/>
<frameRelation type="Inherits from">{}</frameRelation>{}</frame>"""
FRAMES = {
    "Motion": FRAME_TEMPLATE.format("Motion", "Theme", "", '<lexUnit name="move (on).v"/>'),
    "Self_motion": FRAME_TEMPLATE.format(
        "Self_motion",
        "Mover",
        "<relatedFrame>Motion</relatedFrame>",
        '<lexUnit name="run.v"/><lexUnit name="hop [jump].v"/><lexUnit name="car.v" status="Problem"/>',
    ),
}

ROGET = """SECTION I.

1. CREATURES

366. Animal -- N. animal, beast; brute creation.
     [tame ones] dog, hound^, cur [Slang]; horse &c (beast of
burden) 271.
Adj. zoological &c n.; canine.
Phr. let sleeping dogs lie [Proverb].
2. Feelings

836a. [State of mind.] Cheerfulness -- N. mirth, glee.
Adj. happy, glad; merry.
"""


def write_text(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return path


def build_wordnet_files():
    offsets = {name: f"{1000 + index:08}" for index, name in enumerate(SYNSETS)}
    files = {f"{name}.{pos}": "  1 The licence\n" for pos in POS_FILE_NAMES.values() for name in ("data", "index")}
    senses = {}
    for name, (category, lemmas, pointers, gloss) in SYNSETS.items():
        links = [link.split() for link in pointers.split(", ") if link]
        fields = [offsets[name], f"{category:02}", name[-1], f"{len(lemmas.split()):02x}"]
        fields += [f"{lemma} 0" for lemma in lemmas.split()] + [f"{len(links):03}"]
        for symbol, target in links:
            fields += [symbol, offsets[target], target[-1], "0101" if symbol in "!\\" else "0000"]
        files[f"data.{POS_FILE_NAMES[name[-1]]}"] += f"{' '.join(fields)} | {gloss}  \n"
        for lemma in lemmas.replace("(a)", "").split():
            senses.setdefault((lemma, POS_FILE_NAMES[name[-1]]), []).append(offsets[name])
    for (lemma, pos), synset_offsets in sorted(senses.items()):
        files[f"index.{pos}"] += (
            f"{lemma} {pos[0]} {len(synset_offsets)} 0 {len(synset_offsets)} 0 {' '.join(synset_offsets)}  \n"
        )
    irregular = {"noun": "mice mouse\n", "verb": "hopped hop\nran run\nrunning run\n", "adj": "", "adv": ""}
    files |= {f"{pos}.exc": forms for pos, forms in irregular.items()}
    return files | {"cntlist.rev": "dog%1:05:00:: 1 42\nglad%5:00:00:happy:00 1 7\n"}


@pytest.fixture
def lexicon_data(tmp_path, monkeypatch):
    directory = tmp_path / "data"
    archives = {
        "wordnet/wordnet.zip": {f"wordnet/{name}": text for name, text in build_wordnet_files().items()},
        "framenet/framenet_v17.zip": {f"framenet_v17/frame/{name}.xml": text for name, text in FRAMES.items()}
        | {"framenet_v17/lu/lu1.xml": "not read"},
    }
    texts = {
        "roget1911/10681-body.txt": ROGET,
        "adjective-supersenses/words.predicted": 'happy\tFEELING\t{"FEELING": 0.9}\n',
        "nrc-emotion/NRC-Emotion-Lexicon-Wordlevel-v0.92.txt": "wolf\tfear\t1\nwolves\tjoy\t0\ncar\tfear\t0\n"
        "dogs\ttrust\t1\n",
        "faruqui-lexicons/antonyms.txt": "happy Antonym:sad Antonym:te Antonym:the\nglad Antonym:sad\n",
        "faruqui-lexicons/color.txt": "wolf Color:grey Color:None\ncar Color:None\n",
        "faruqui-lexicons/connotation.txt": "wolf noun,negative propernoun,neutral\n",
        "faruqui-lexicons/emotions.txt": "wolf emotion_fear emotion_negative\n",
        "faruqui-lexicons/framenet.txt": "fall_(on).v FN_frame:Motion FN_role:Theme\n",
        "faruqui-lexicons/ptb.txt": "aug. ptb.n\nariz.-based ptb.j\nrun ptb.n ptb.v\n",
        "faruqui-lexicons/wordnet.txt": "dog.n WN_syn:dog.n.01 WN_hyper:animal.n.01\nhappy.a WN_anto:sad\n",
    }
    for name in [*archives, *texts]:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
    for name, members in archives.items():
        with zipfile.ZipFile(directory / name, "w") as archive:
            for member, text in members.items():
                archive.writestr(member, text)
    for name, text in texts.items():
        (directory / name).write_text(text, encoding="utf-8")
    monkeypatch.setenv("WORDLORE_DATA", str(directory))
    monkeypatch.setenv("WORDLORE_CACHE", str(tmp_path / "cache"))
    return directory


@pytest.fixture
def get_features():
    """Return a function that reads a word's nonzero values by feature name, directly from the matrices."""

    def read_features(vectors, word):
        rows = [(part.features, part.matrix[[vectors.get_index(word)]].toarray()[0]) for part in vectors.parts.values()]
        return {name: float(value) for names, row in rows for name, value in zip(names, row, strict=True) if value}

    return read_features
