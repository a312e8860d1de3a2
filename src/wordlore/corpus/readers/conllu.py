"""CoNLL-U: the surface text of each sentence, without its annotation. `# newdoc` starts a document."""

from collections.abc import Iterator

from wordlore._io.conllu import FORM, ID, MISC, parse_conllu
from wordlore.corpus.readers.base import Document, OpenFile
from wordlore.corpus.readers.decoding import read_text_lines

_WORDS_PER_PART = 200_000


def read_documents(source: OpenFile) -> Iterator[Document]:
    name, last_covered_id, has_yielded_part = source.name, 0, False
    words: list[str] = []
    # The whitespace tokenizer must produce the treebank's tokens.
    restores_spacing = not source.options.is_pretokenized
    for line_number, line_type, fields in parse_conllu(read_text_lines(source), source.label):
        if line_type == "blank":
            words.append("\n\n")
            last_covered_id = 0
            if len(words) > _WORDS_PER_PART:
                yield Document(name, {}, "".join(words), is_partial=True)
                words, has_yielded_part = [], True
        elif line_type != "comment":
            if line_type == "multiword":
                last_covered_id = int(fields[ID].partition("-")[2])
            elif last_covered_id and int(fields[ID]) <= last_covered_id:
                continue
            words.append(fields[FORM] if restores_spacing and "SpaceAfter=No" in fields[MISC] else f"{fields[FORM]} ")
        elif fields[0].startswith("# newdoc"):
            if words or has_yielded_part:
                yield Document(name, {}, "".join(words))
            name = fields[0].partition("=")[2].strip() or f"{source.name}, line {line_number}"
            words, has_yielded_part = [], False
    yield Document(name, {}, "".join(words))
