"""The markdown, frontmatter and URI parsers under generated input."""

import json
import os
import re
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vikingfs import VikingError
from vikingfs.layers.outline import file_overview
from vikingfs.models.estimate import estimate_tokens
from vikingfs.notes.markdown import parse
from vikingfs.notes.passages import MAX_CHARS, split_header
from vikingfs.notes.text import decode, split_lines
from vikingfs.server.viewing.rendering import rendered
from vikingfs.sync.reading import read_record
from vikingfs.tree.files import Content
from vikingfs.tree.home import Home
from vikingfs.tree.paths import resolve, split_heading

MARKUP = [
    *[
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        " ",
        "\t",
        "\x0c",
        "\u2028",
        "\xa0",
        "# ",
        "### ",
        "```",
        "~~~",
        "---\n",
        "===\n",
    ],
    *[
        "- ",
        "1. ",
        "> ",
        "| a | b |\n|--|--|\n",
        "[",
        "]",
        "](",
        ")",
        "[[",
        "]]",
        "![",
        "<!--",
        "-->",
        "<a ",
        ">",
        "**",
        "\\",
    ],
    *[
        "**Ana:** ",
        "**Bo:** ",
        "## User\n",
        "## AI\n",
        "title: ",
        "date: ",
        "tags: [",
        "abstract: ",
        "&a ",
        "*a",
        "? ",
        '"',
        "{",
    ],
    *[
        "2026-02-30",
        "0000-01-01",
        "The walrus rests here. ",
        "x" * 950,
        "words in a row " * 70,
        "图书",
        "#tag",
        "&#xD800;",
        "%00",
    ],
]
markdown = st.lists(
    st.sampled_from(MARKUP) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6), max_size=60
).map("".join)
notes = markdown | st.builds("---\n{}\n---\n{}".format, markdown, markdown)


def run(check, strategy, examples):
    options = settings(max_examples=examples, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    options(given(strategy)(check))()


def test_line_ranges_are_true_and_no_word_is_dropped(sized):
    def check(written):
        text = decode(written.encode()).text
        lines = split_lines(text)
        record = read_record("a.md", Content(written.encode(), os.stat("."), 0))
        assert 0 < estimate_tokens(record.node.abstract) <= 100
        own = [split_header(passage.text, passage.start, passage.end)[1] for passage in record.passages]
        for passage, words in zip(record.passages, own, strict=True):
            on_disk = "\n".join(lines[passage.start - 1 : passage.end])
            assert words == on_disk or (passage.start == passage.end and words in on_disk)
            assert len(words) <= MAX_CHARS and 1 <= passage.start <= passage.end <= len(lines)
        assert [*filter(str.isalnum, "".join(own))] == [*filter(str.isalnum, text)]
        assert json.dumps(rendered(parse(text, "a.md"), lambda name, _: name))
        overview = file_overview(text, "a.md")
        assert estimate_tokens(overview) <= 2000
        for first, last in re.findall(r"^ *- lines (\d+)-(\d+)", overview, re.MULTILINE):
            assert 1 <= int(first) <= int(last) <= len(lines)

    run(check, notes, sized(400, 8000))


def test_any_bytes_are_refused_or_survive_an_empty_edit(sized):
    def check(data):
        with suppress(VikingError):
            assert decode(data).replaced([]) == data

    marks = st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"a\0b\0c\0"])
    run(check, st.builds(bytes.__add__, marks, st.binary(max_size=40)), sized(300, 5000))


def test_any_uri_is_refused_or_stays_inside(make, root, sized):
    make({"a/b.md": "# c"})
    (root / "out").symlink_to(root.parent)
    home = Home(root)

    def check(uri):
        for target in lambda: resolve(home, uri), lambda: split_heading(home, uri)[0]:
            with suppress(VikingError):
                location = os.path.realpath(target().location)
                assert os.path.commonpath([location, home.root]) == home.root and "/.vikingfs/" not in f"{location}/"
                assert resolve(home, target().uri).path == target().path

    steps = [
        "viking://",
        "/",
        "/",
        "..",
        ".",
        "a",
        "b.md",
        "#",
        "c",
        "out",
        ".vikingfs",
        "\\",
        "%2e",
        "\0",
        "\ud800",
        "é" * 200,
    ]
    run(check, st.lists(st.sampled_from(steps) | st.text(max_size=3), max_size=8).map("".join), sized(400, 8000))
