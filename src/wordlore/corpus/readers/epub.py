"""An EPUB book: its pages in reading order."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from lxml import etree

from wordlore._io.archives import open_package
from wordlore.corpus.readers.base import Document, NotTextError, OpenFile
from wordlore.corpus.readers.html import HTML, find_declared_encoding
from wordlore.corpus.readers.markup import extract_markup_text


def read_documents(source: OpenFile) -> Iterator[Document]:
    yield Document(source.name, {}, source.workers.run_task(_extract_text, source.read_all(), source.label))


def _extract_text(data: bytes, label: str) -> str:
    with open_package(data, label) as package:

        def read_attributes(part: str, element: str, attribute: str) -> list[str]:
            root = etree.fromstring(package.read(part), etree.XMLParser(resolve_entities=False))
            return [node.get(attribute, "") for node in root.iter(f"{{*}}{element}")]

        package_part = read_attributes("META-INF/container.xml", "rootfile", "full-path")[0]
        keys, hrefs, media_types = (
            read_attributes(package_part, "item", name) for name in ("id", "href", "media-type")
        )
        links = dict(zip(keys, hrefs, strict=True))
        # A comic's pages are images.
        image_keys = {key for key, media_type in zip(keys, media_types, strict=True) if media_type.startswith("image/")}
        spine = (key for key in read_attributes(package_part, "itemref", "idref") if key not in image_keys)
        page_links = (posixpath.join(posixpath.dirname(package_part), links[key]) for key in spine)
        pages = dict.fromkeys(posixpath.normpath(unquote(link)) for link in page_links)
        encryption_part = "META-INF/encryption.xml"
        if encryption_part in package.namelist() and pages.keys() & map(
            unquote, read_attributes(encryption_part, "CipherReference", "URI")
        ):
            raise NotTextError(label, "a copy-protected book", "Get a copy without protection.")
        texts = (page.decode(find_declared_encoding(page[:2000]) or "utf-8") for page in map(package.read, pages))
        if not (book := "".join(extract_markup_text([text], HTML, label) for text in texts)):
            raise NotTextError(label, "a book with images and no text", "Run OCR on its pages first.")
        return book
