"""A note's structure is what CommonMark says, but for the exceptions in docs/layers.md."""

import pytest
from conftest import found
from hypothesis import given, settings
from hypothesis import strategies as st

from vikingfs.notes.item_list import ItemList
from vikingfs.notes.links import links_in
from vikingfs.notes.markdown import parse


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("- a\n  ~~~\n  x\n\n# Next", [("Next", 5)]),
        ("> ```\n> # code\n\n## Next ##", [("Next", 4)]),
        ("> # Quoted\n- # Listed", [("Quoted", 1), ("Listed", 2)]),
        ("Two\nlines\n===", [("Two lines", 1)]),
        ("<pre>\n# no\n\n# no\n</pre>\n\n    # no\n\n<!--\n\n# no\n-->", []),
        ("---\ntitle: é\n---\n猫猫猫\n\nBelow\n---", [("Below", 6)]),
        ("#\xa0Typed with a no-break space", [("Typed with a no-break space", 1)]),
        ("A paragraph\nwith a rule below\n---", []),
    ],
)
def test_headings(text, headings):
    assert [(section.title, section.start) for section in parse(text).sections()] == headings


def test_a_fence_left_open_in_a_list_swallows_nothing(make):
    ws = make({"a.md": "# Setup\n\n- run\n  ```\n  make\n\n## Backups\n\nThey go to [[vault]].\n", "vault.md": "x\n"})
    assert "They go to" in ws.read("a.md#Backups")
    assert found(ws, "make") == ["a.md"]


def test_links_count_in_nested_lists_and_not_in_code():
    text = "- a\n\n    [[nested]]\n\nText\n\n    [[code]]\n\n# Outline\n\t- [[tabbed]]\n"
    assert [link.target for link in links_in(parse(text))] == ["nested", "tabbed"]


def test_links_do_not_count_in_preformatted_html():
    assert [link.target for link in links_in(parse("<pre>\n[[a]]\n</pre>\n\n[[b]]"))] == ["b"]


def test_an_entry_that_looks_like_a_heading_stays_an_entry():
    listed = ItemList("# Memory\n\n- # of cats: 2\n- a\n  ---\n- b\n  # c\n")
    assert [item.text for item in listed.items] == ["# of cats: 2", "a\n---", "b\n# c"]
    assert listed.statements_in_context() == ["# of cats: 2", "a\n---", "b\n# c"]


PIECES = ["- ", "> ", "1. ", "  ", "\t", "# ", "```", "~~~", "---", "===", "<!--", "-->", "<pre>", "[a]: b", "é", "\f"]


@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), max_size=10))
def test_every_line_with_a_word_is_in_one_block(lines):
    document = parse("\n".join(["", *lines]))
    covered = [number for block in document.blocks for number in range(block.start, block.end + 1)]
    assert covered == sorted(set(covered)) and set(covered) <= set(range(1, len(document.lines) + 1))
    assert {number for number, line in enumerate(document.lines, 1) if any(map(str.isalpha, line))} <= set(covered)
