"""What a passage leaves out, and what it carries along."""

import base64
import hashlib
import json
import random
import re
import textwrap

import pytest
from conftest import found

from vikingfs.notes.markdown import parse
from vikingfs.notes.passages import split_passages, text_of_run
from vikingfs.notes.syntax.packed import without_packed_data

BYTES = random.Random(0).randbytes(3001)
BLOB = base64.b64encode(BYTES).decode()
SHA256, SHA512 = (hashlib.new(name, b"a").hexdigest() for name in ("sha256", "sha512"))
HEADER = "| Place | Taps | Rent |\n|---|--:|:-:|\n"
ROWS = [f"| Plot{number} | {number % 7} | {number % 5 + 11} |" for number in range(200)]


def wrapped(text, width, joint="\n"):
    return joint.join(textwrap.wrap(text, width, break_on_hyphens=False))


PACKED = {
    "an image": f"![photo](data:image/png;base64,{BLOB})",
    "a small image": f'<img src="data:image/gif;base64,{BLOB[:40]}">',
    "a wrapped image": f"![photo](data:image/png;base64,{BLOB[:30]}\n{wrapped(BLOB[30:], 76)})",
    "a reference": f"\n\n[image1]: <data:image/png;base64,{BLOB}>\n\n",
    "an svg": "![](data:image/svg+xml;charset=utf-8," + "".join(f"%3Cpath%20d{n}%2F%3E" for n in range(99)) + ")",
    "a run": BLOB,
    "a run for addresses": base64.urlsafe_b64encode(BYTES).decode(),
    "hex": BYTES.hex(),
    "wrapped hex": f"\n{wrapped(BYTES.hex(), 64)}\n",
    "trailing spaces": f"\n{wrapped(BLOB, 76, chr(32) * 2 + chr(10))}  \n",
    "an attachment": f"\n\n> {wrapped(BLOB, 76, chr(10) + '> ')}\n\n",
    "a certificate": f"\n```\n-----BEGIN CERTIFICATE-----\n{wrapped(BLOB, 64)}\n-----END CERTIFICATE-----\n```\n",
    "a short key": f"\n-----BEGIN PUBLIC KEY-----\n{BLOB[:60]}\n-----END PUBLIC KEY-----\n",
    "a key in JSON": json.dumps(f"-----BEGIN PUBLIC KEY-----\n{wrapped(BLOB, 64)}\n-----END PUBLIC KEY-----\n"),
    "a signature": f"\n-----BEGIN PGP SIGNATURE-----\nVersion: 2\n\n{BLOB[:64]}\n=k3Zp\n-----END PGP SIGNATURE-----\n",
    "a drawing": f"\n%%\n```compressed-json\n{wrapped(BLOB, 256, chr(10) * 2)}\n```\n%%\n",
    "a drawing in JSON": "\n```json\n"
    + json.dumps({"type": "excalidraw", "elements": [{"seed": BLOB[n : n + 20]} for n in range(300)]}, indent=1)
    + "\n```\n",
}


@pytest.mark.parametrize("name", PACKED)
def test_packed_data_is_left_out_and_the_words_beside_it_stay(make, name):
    text = f"# Fuse box\n\nIn the cellar {PACKED[name]} behind the freezer.\n\n## Spares\n\nIn the drawer.\n"
    ws = make({"a.md": text})
    hits = ws.find("cellar freezer drawer fuse").hits
    shown = "\n".join([*(hit.text for hit in hits), ws.recall("cellar freezer").text, ws.abstract("a.md")])
    assert not re.search(r"[\w+/%]{20}", shown) and ws.status().passages <= 5
    for word in "cellar", "freezer", "drawer":
        hit = next(hit for hit in hits if word in hit.text)
        line = hit.start_line + hit.text.partition(word)[0].count("\n")
        assert word in text.split("\n")[line - 1] and line <= hit.end_line
    assert ws.read("a.md") == text


@pytest.mark.parametrize(
    "text",
    [
        f"It was {SHA256[:40]}, then {SHA256} and sha512:{SHA512}.",
        "\n".join(hashlib.sha256(bytes([n])).hexdigest() for n in range(20)),
        f"ssh-ed25519 {BLOB[:68]} ann@laptop",
        f"https://example.com/share/{BLOB[:300]}?sig={BLOB[300:600]}",
        "/".join(["src/main/java/com/example/billing2/InvoiceService"] * 5),
        "-" * 200,
        "The data: 1,2,3 or data:text/plain,hello",
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\nWe meet at noon\n-----END PGP SIGNED MESSAGE-----",
        '```json\n{"type": "order"}\n```',
    ],
)
def test_what_someone_would_search_for_is_not_packed(text):
    document = parse(text)
    assert without_packed_data(document) is document


def test_a_word_below_packed_lines_stays(make):
    assert found(make({"a.md": f"{wrapped(BLOB[:760], 76)}\nRegards\n"}), "regards") == ["a.md"]


def test_packed_data_in_a_list_leaves_the_outline_whole(make):
    steps = textwrap.indent(f'```\n{wrapped(BLOB, 76)}",\n```', "   ")
    assert "Spares" in make({"a.md": f"# Box\n\n1. Run:\n\n{steps}\n\n## Spares\n\nNone.\n"}).abstract("a.md")


def test_packed_data_in_a_conversation(make):
    ws = make()
    said = f"The gauge ![](data:image/png;base64,{BLOB}) reads low."
    ws.session.commit("s", [{"role": "user", "content": said}])
    assert [hit.text for hit in ws.find("gauge").hits] == ["**user:** The gauge ![]([…]) reads low."]
    assert ws.session.show("s").messages[0]["content"] == said


@pytest.mark.parametrize("form", [str, lambda row: f"> {row}", lambda row: row.strip("| ")])
def test_rows_carry_their_header_and_a_run_has_it_once(form):
    header, rows = [*map(form, HEADER.splitlines())], [*map(form, ROWS)]
    lines = ["# Plots", "", *header, *rows, "", *header, *rows[:2], "", "Pipes | in prose. " * 30, "", "More | of it."]
    passages = split_passages(parse("\n".join(lines)), [])
    within = [passage for passage in passages if 4 < passage.start < 205]
    assert len(within) > 2
    assert [p.text for p in within] == ["\n".join(header + lines[p.start - 1 : p.end]) for p in within]
    assert passages[-1].text == "More | of it."
    assert text_of_run(passages) == "\n".join(lines)
    assert text_of_run(within[:2]) == "\n".join(header + lines[within[0].start - 1 : within[1].end])


@pytest.mark.parametrize("width", [300, 460, 1000])
def test_a_padded_header_is_carried_without_its_padding(width):
    lines = [f"| {'Name':{width}} | Use |", f"| {'-' * width} | --- |", *(f"| {n:<{width}} | x |" for n in range(6))]
    passages = split_passages(parse("\n".join(lines)), [])
    assert any(p.text.startswith("| Name | Use |\n| --- | --- |\n| ") and "| 5 " in p.text for p in passages)
    assert text_of_run(passages).count("Name") == 1


def test_a_row_is_found_and_recalled_with_its_header(make):
    text = "# Plots\n\n" + HEADER + "\n".join(ROWS) + "\n"
    ws = make({"a.md": text, "b.md": "Plot120 is by the gate, far from it all. " * 3})
    hit = ws.find("rent of plot120").hits[0]
    assert hit.text + "\n" == HEADER + ws.read("a.md", lines=(hit.start_line, hit.end_line))
    assert ROWS[120] in hit.text
    recalled = ws.recall("rent of plot120 plot160", under="a.md", budget=4000)
    assert ROWS[120] in recalled.text and ROWS[160] in recalled.text
    assert all(hit.text.count(HEADER) == 1 for hit in recalled.hits)
    assert max(len(hit.text) for hit in recalled.hits) > 1500


def test_grep_still_has_packed_data_in_notes_and_code(make):
    ws = make({"a.md": f"Gauge\n\n{BLOB}\n", "b.py": f'GAUGE = "{BLOB}"\n'}, config='include = ["*.py"]\n')
    assert [(match.uri, match.line) for match in ws.grep(BLOB[900:930], fixed=True)] == [
        ("viking://a.md", 3),
        ("viking://b.py", 1),
    ]
    assert sorted(hit.text for hit in ws.find("gauge").hits) == ['GAUGE = "[…]"', "Gauge\n\n[…]"]


def test_a_quoted_row_names_its_own_line(make):
    ws = make({"a.md": "# Plots\n\n" + HEADER + "\n".join(ROWS) + "\n"})
    assert re.match(r"\[lines? 125[\d-]*\] Plot120;", ws.ls(about="plot120")[0].abstract)


def test_a_secret_that_packed_data_cuts_in_two_is_masked(make):
    ws = make({"a.md": f"The gauge has the password: k3Zp81!{BLOB[:170]}!7mZt4 at night.\n"})
    text = ws.recall("gauge at night").text
    assert "masked" in text and "at night" in text and "k3Zp81" not in text
