"""A Word file as markdown, with each comment beside the words that it is about."""

import io
import re
from typing import Any
from zipfile import ZipFile, is_zipfile

import mammoth
from bs4 import BeautifulSoup
from mammoth import documents, transforms
from mammoth.raw_text import extract_raw_text_from_element
from markitdown.converter_utils.docx.pre_process import pre_process_docx

from ..errors import UnreadableError
from .formats import Converted
from .html import as_markdown
from .scripts import as_script

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MARGINS = re.compile(r"word/(?:header|footer)\d*\.xml")
_BODIES = re.compile(r"word/(?:document|footnotes|endnotes)\d*\.xml")
_TRACKED = re.compile(rb"<\w{1,20}:(?:ins|del|moveFrom|moveTo)[ >]")
_LEFT_OUT = {"word/charts/": "charts", "word/diagrams/": "diagrams", "word/embeddings/": "embedded files"}


def convert(data: bytes) -> Converted:
    if data.startswith(_COMPOUND_FILE):
        raise UnreadableError("it is encrypted, or in the old .doc format; save it as .docx with no password")
    if not is_zipfile(io.BytesIO(data)):
        raise UnreadableError("it is damaged, or not a Word file")
    prepared = pre_process_docx(io.BytesIO(data))  # makes LaTeX of equations, and refuses a zip bomb
    result = mammoth.convert_to_html(
        prepared,
        style_map="p[style-name='Title'] => h1:fresh",
        transform_document=_with_comments,
        convert_image=mammoth.images.img_element(lambda _: {}),
    )
    soup = BeautifulSoup(result.value, "lxml")
    for way_back in soup.find_all("a", href=re.compile("#(?:foot|end)note-ref-")):
        way_back.extract()
    with ZipFile(prepared) as archive:
        for line in _margins(archive):
            (soup.body or soup).append(soup.new_tag("p", string=line))
        warning = _losses(archive, [message.message for message in result.messages])
    return Converted(as_markdown(soup), warning=warning)


def _with_comments(document: Any) -> Any:
    unplaced = {comment.comment_id: comment for comment in document.comments}

    def said(comment: Any) -> Any:
        scripts = transforms.run(_with_script)
        words = " ".join(" ".join(extract_raw_text_from_element(scripts(part)) for part in comment.body).split())
        return documents.text(f" (Comment{f' by {comment.author_name}' if comment.author_name else ''}: {words})")

    def place(reference: Any) -> Any:
        comment = unplaced.pop(reference.comment_id, None)
        return said(comment) if comment else documents.text("")

    document = transforms.element_of_type(documents.CommentReference, place)(document)
    return document.copy(children=[*document.children, *(documents.paragraph([said(c)]) for c in unplaced.values())])


def _with_script(run: Any) -> Any:
    if run.vertical_alignment not in ("superscript", "subscript"):
        return run
    text = as_script(extract_raw_text_from_element(run), is_raised=run.vertical_alignment == "superscript")
    return run.copy(children=[documents.text(text)])


def _margins(archive: ZipFile) -> list[str]:
    """The lines of its headers and footers, which mammoth leaves out. A bare page number is of no use."""
    parts = (BeautifulSoup(archive.read(name), "xml") for name in archive.namelist() if _MARGINS.fullmatch(name))
    lines = (
        "".join(piece.get_text() or " " for piece in paragraph.find_all(["t", "tab"])).strip()
        for part in parts
        for paragraph in part.find_all("p")
    )
    return list(dict.fromkeys(line for line in lines if any(map(str.isalpha, line))))


def _losses(archive: ZipFile, messages: list[str]) -> str:
    names = archive.namelist()
    lost = [what for folder, what in _LEFT_OUT.items() if any(name.startswith(folder) for name in names)]
    lost += ["equations"] * any("oMath" in message for message in messages)
    lost += ["inserted documents"] * any("altChunk" in message for message in messages)
    warnings = [f"its text leaves out {', '.join(lost)}"] if lost else []
    if any(_TRACKED.search(archive.read(name)) for name in names if _BODIES.fullmatch(name)):
        warnings.append("it has tracked changes, and reads as if all were accepted")
    return "; ".join(warnings)
