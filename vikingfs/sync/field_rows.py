"""What a note can be looked up and filtered by."""

from ..index.records import ALIAS, CITES, NAME, TAG, fold_value
from ..layout import part_key
from ..notes.fact import is_fact
from ..notes.links import link_key, tags_in
from ..notes.markdown import Document


def field_rows(path: str, document: Document) -> list[tuple[str, str]]:
    given = document.frontmatter.fields
    aliases = given.get("aliases", []) + given.get("alias", [])
    return [
        (NAME, link_key(path)),
        *((ALIAS, fold_value(alias)) for alias in aliases),
        *((CITES, part_key(uri)) for uri in given.get("evidence", ()) if is_fact(path, document.frontmatter)),
        *((TAG, tag) for tag in sorted(tags_in(document))),
        *((key, fold_value(value)) for key, values in given.items() for value in values if len(value) < 500),
    ]
