"""Markdown with its markup taken off. Every pattern is bounded, so that hostile text costs linear time."""

import html
import re

from ..patterns import lazy_regex

_TAGS = (
    "a|abbr|b|big|blockquote|br|center|code|dd|del|details|div|dl|dt|em|font|h[1-6]|hr|i|img|kbd|li|mark|ol|p|"
    "picture|pre|small|source|span|strong|sub|summary|sup|table|tbody|td|th|thead|tr|u|ul"
)
_TAG = lazy_regex(rf"</?(?:{_TAGS})(?:\s[^<>]{{0,1000}})?/?>", re.IGNORECASE)
_COMMENT = lazy_regex(r"(`[^`\n]{1,500}`)|<!--[^<>]{0,2000}-->|%%[\s\S]{0,2000}?%%")
# The first choice of each is a quick way to match the usual case of the second.
_LABEL = r"\[([^\[\]\\]{0,400}+(?=\])|(?:[^\[\]\\]|\\.|\[[^\[\]]{0,100}\]){0,400}+)\]"
_TARGET = r"\(([^()\n]{0,2000}+(?=\))|(?:[^()\n]|\([^()\n]{0,200}\)){0,2000}+)\)"
LINK = lazy_regex(_LABEL + _TARGET)
WIKILINK = lazy_regex(r"\[\[([^\[\]|\n]{1,300})(?:\|([^\[\]\n]{0,300}))?\]\]")
_WIKILINKS = lazy_regex(r"\[\[[^\[\]\n]{1,600}\]\](?:[ \t,]*+\[\[[^\[\]\n]{1,600}\]\])*+,?")
BLOCK_ID = lazy_regex(r"(?:^|[^\S\n]|(?<=\]\]))\^([A-Za-z\d-]{1,100}+)[^\S\n]*+$", re.MULTILINE)
_IMAGE = lazy_regex(rf"!(?:{_LABEL}(?:{_TARGET}|\[[^\[\]]{{0,100}}\])|{WIKILINK.pattern})")
_REFERENCE = lazy_regex(r"(?<!\w)\[([^\[\]]{0,300})\]\[[^\[\]]{0,100}\]|\[\^\w{1,30}\]")
_EMPHASIS = lazy_regex(r"(?=[*_~=])(?<![\w\\*])(\*{1,3}|_{1,2}|~~|==)(?=[^\s*_])([^*\n]{1,500}?)(?<=\S)\1(?![\w*])")
_ESCAPE = lazy_regex(r"\\(?=[!-/:-@\[-`{-~])")
_ENTITY = lazy_regex(r"&#?\w{2,8};")
_CONTROL = lazy_regex(r"\x1b\[[0-9;]{0,30}[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff]")


def words_and_targets(text: str) -> tuple[str, str]:
    """The words that a reader sees, and the link targets that they do not. Punctuation is left in."""
    targets = ""
    if "](" in text:
        pieces = LINK.split(text)
        targets = " ".join(pieces[2::3])
        del pieces[2::3]
        text = " ".join(pieces)
    if "<" in text:
        text = _TAG.sub(" ", text)
    return _unescape(text), targets


def plain(text: str) -> str:
    """One line of readable text."""
    if "<" in text or "%%" in text:
        text = _COMMENT.sub(r"\1", text) if "<!--" in text or "%%" in text else text
        text = _TAG.sub(lambda tag: " " if tag[0][1:3].lower() in ("br", "li", "td") else "", text)
    if "^" in text:
        text = BLOCK_ID.sub("", text)
    if "[" in text:
        text = _IMAGE.sub("", text)
        text = WIKILINK.sub(lambda link: link[2] or link[1].partition("#^")[0].replace("#", " "), text)
        text = LINK.sub(lambda link: link[1], text)
        text = _REFERENCE.sub(lambda link: link[1] or "", text) if "[" in text else text
    if "*" in text or "_" in text or "~~" in text or "==" in text:
        text = _EMPHASIS.sub(lambda span: span[2], text).replace("**", "")
    text = " ".join(_unescape(text.replace("`", "")).split())
    return text if text.isprintable() else _CONTROL.sub("", text)


def listed_links(value: str) -> list[str]:
    """What stands between the brackets, if a value is wikilinks and nothing else."""
    return re.findall(r"\[\[([^\[\]]+)\]\]", value) if value[:2] == "[[" and _WIKILINKS.fullmatch(value) else []


def _unescape(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub("", text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
