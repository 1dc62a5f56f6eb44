"""Documents are searched where they lie, and never changed."""

import sys

import pytest
from conftest import KEYWORDS_ONLY, found, paths, put, visible_files
from made_documents import PICTURE, canvas, docx, lines, locked_pdf, paragraph, pdf

from vikingfs.documents import converter
from vikingfs.errors import InputError, UnreadableError

FILES = {
    "home/lease.pdf": pdf(lines("The rent is due monthly."), lines("No walrus may be kept indoors.")),
    "home/memo.DOCX": docx(paragraph("Feed the narwhal on Fridays.")),
    "web/cafe.html": b"<html><body><h1>Cafe</h1><p>The <b>otter</b> opens at nine.</p></body></html>",
    "garden/plan.canvas": canvas({"type": "text", "text": "The pelican faces west."}).encode(),
}
ANIMALS = dict(zip(FILES, ["walrus", "narwhal", "otter", "pelican"], strict=True))


@pytest.fixture
def conversions(monkeypatch):
    kinds, convert = [], converter.Converter.convert
    monkeypatch.setattr(converter.Converter, "convert", lambda *given: kinds.append(given[1]) or convert(*given))
    return kinds


def unchanged(root):
    return FILES.items() <= visible_files(root).items()


def test_each_kind_is_found_at_the_lines_that_read_gives(make, root):
    ws = make(FILES)
    for path, animal in ANIMALS.items():
        hit, [match], text = ws.find(animal).hits[0], ws.grep(animal), ws.read(path).split("\n")
        assert paths([hit, match]) == [path, path] and text[match.line - 1] == match.text
        assert "\n".join(text[hit.start_line - 1 : hit.end_line]) == hit.text
        assert animal in ws.abstract(path) and animal in ws.overview(path)
    assert ws.find("walrus").hits[0].headings == ["Page 2"] and "Page" not in ws.abstract("home/lease.pdf")
    assert [entry.kind for entry in ws.ls("home")] == ["file", "file"]
    assert unchanged(root) and ws.doctor().ok and ws.status().unsearched == {}


def test_the_overview_of_a_long_pdf_lists_its_pages(make):
    pages = [lines(*[f"Clause {n} binds the tenant to sweep the stairs every week."] * 12) for n in range(5)]
    overview = make({"a.pdf": pdf(*pages)}).overview("a.pdf")
    assert overview.startswith("Clause 0") and "Page 5" in overview


def test_a_document_is_converted_once(make, root, conversions):
    ws = make(FILES | {"bad.pdf": "%PDF-1.4 and no more"})
    conversions.clear()
    (root / "home/lease.pdf").touch()
    ws.sync(), ws.status(), ws.doctor(), ws.ls("")
    assert conversions == []
    put(root, {"home/lease.pdf": pdf(lines("The rent is due weekly."))})
    assert ws.status().unsynced == 1 and ws.sync().changed and found(ws, "weekly")
    assert conversions == ["pdf"]


def test_status_names_what_cannot_be_converted(make, root):
    causes = {
        "bad.pdf": (b"not one", "damaged"),
        "locked.pdf": (locked_pdf(), "encrypted"),
        "scan.pdf": (pdf(PICTURE), "OCR"),
        "huge.pdf": (b"%PDF" + bytes(33 << 20), "limit of 32 MB"),
        "cut.docx": (FILES["home/memo.DOCX"][:90], "damaged"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(99), "encrypted"),
        "bomb.docx": (docx(" " * (40 << 20)), "limit"),
        "app.html": (b"<script>go()</script>", "no text"),
        "cut.canvas": (b'{"nodes": [', "not valid JSON"),
    }
    ws = make(FILES | {path: content for path, (content, _) in causes.items()})
    status = ws.status()
    reasons = dict(zip(paths(status.skipped), (problem.reason for problem in status.skipped), strict=True))
    assert reasons.keys() == causes.keys() and not status.unsynced and found(ws, "walrus")
    assert {path: reason for path, reason in reasons.items() if causes[path][1] not in reason} == {}
    assert status.unsearched == {".pdf": 4, ".docx": 3, ".canvas": 1, ".html": 1} and not status.advice
    with pytest.raises(UnreadableError, match=r"locked\.pdf cannot be read: it is encrypted"):
        ws.read("locked.pdf")


def test_a_conversion_that_takes_too_long_is_ended(make, monkeypatch, conversions):
    monkeypatch.setattr(converter, "SECONDS", 2)
    page = lines(*["many words on a line"] * 2000)
    slow = pdf(page).replace(b"/Kids [4 0 R] /Count 1", b"/Kids [%b] /Count 5000" % (b"4 0 R " * 5000))
    ws = make({"a.pdf": slow, "b.pdf": FILES["home/lease.pdf"]})
    assert "took more than 2 s" in ws.sync().skipped[0].reason and found(ws, "walrus") == ["b.pdf"]
    assert conversions == ["pdf", "pdf"]


def test_no_verb_puts_text_in_a_pdf_or_word_file(make, root):
    ws = make(FILES)
    for path in "home/lease.pdf", "home/memo.DOCX":
        for verb, arguments in (ws.write, ["", True]), (ws.append, ["More."]), (ws.edit, [ANIMALS[path], "seal"]):
            with pytest.raises(InputError, match="is a document, and is never changed"):
                verb(path, *arguments)
    assert unchanged(root)


def test_the_text_is_not_written_back_over_a_document(make, root):
    ws = make(FILES)
    for path, animal in ANIMALS.items():
        with pytest.raises(InputError, match="is a document, and is never changed"):
            ws.write(path, ws.read(path).replace(animal, "seal") + "More.", overwrite=True)
        assert any(path in warning for warning in ws.forget(animal, apply=True).warnings)
    assert unchanged(root)


@pytest.mark.parametrize("path", ["home/lease.pdf", "cut.canvas"])
def test_forget_does_not_deny_what_only_a_document_holds(make, cli, path):
    make({path: FILES.get(path, '{"nodes": [{"text": "A walrus')})
    said = cli("forget", "walrus").stderr
    assert f"cannot be erased from viking://{path}" in said and "no place holds" not in said


def test_moving_removing_and_restoring_keep_the_bytes(make, root):
    ws = make(FILES)
    for path, animal in ANIMALS.items():
        ws.mv(path, f"old/{path}")
        assert found(ws, animal) == [f"old/{path}"]
        ws.mv(f"old/{path}", path)
        ws.rm(path)
        assert not found(ws, animal)
        assert any(f"history of viking://{path}" in warning for warning in ws.forget(animal, apply=True).warnings)
        ws.restore(path)
    assert unchanged(root)


def test_a_purge_leaves_none_of_the_text(make, root):
    ws = make(FILES)
    for path in FILES:
        ws.rm(path, purge=True)
    left = b"".join(file.read_bytes() for file in root.rglob("*") if file.is_file())
    assert not [animal for animal in ANIMALS.values() if animal.encode() in left]


@pytest.mark.parametrize("path", ["web/cafe.html", "garden/plan.canvas"])
def test_html_and_canvases_are_read_and_changed_as_source(make, root, cli, path):
    ws, source, animal = make(FILES), FILES[path].decode(), ANIMALS[path]
    assert ws.read(path, source=True) == cli("cat", path).stdout == cli("read", "--source", path).stdout == source
    assert [match.text for match in ws.grep(animal, under=path)] == [source]
    ws.edit(path, animal, "seal")
    ws.write(path, ws.read(path, source=True).replace("seal", "heron"), overwrite=True)
    assert (root / path).read_text() == source.replace(animal, "heron") and found(ws, "heron") == [path]
    ws.write(path, "Moved elsewhere.", overwrite=True)
    ws.append(path, "For good.")
    assert (root / path).read_text() == "Moved elsewhere.\nFor good."


def test_any_text_may_go_into_html_but_a_canvas_stays_json(make, root):
    ws = make(FILES)
    ws.append("web/cafe.html", "Closed on Sundays.")
    assert ws.read("web/cafe.html").endswith("Closed on Sundays.\n")
    for verb, arguments in (ws.append, ["More."]), (ws.edit, ["pelican", '"pelican"']):
        with pytest.raises(InputError, match="must stay valid JSON"):
            verb("garden/plan.canvas", *arguments)
    assert (root / "garden/plan.canvas").read_bytes() == FILES["garden/plan.canvas"]


def test_text_that_is_only_named_as_a_document_can_be_changed(make, root):
    ws = make({"a.pdf": "To be scanned."})
    ws.edit("a.pdf", "scanned", "signed")
    assert (root / "a.pdf").read_text() == "To be signed."


def test_include_makes_html_a_plain_note_and_back(make, root):
    ws = make(FILES)
    assert not ws.grep("<b>")
    put(root, {".vikingfs/config.toml": f'include = ["*.html", "*.pdf"]\n{KEYWORDS_ONLY}'})
    assert ws.status().unsynced == 1 and ws.sync().changed == 1 and ws.grep("<b>") and found(ws, "walrus")
    ws.edit("web/cafe.html", "nine", "ten")
    put(root, {".vikingfs/config.toml": KEYWORDS_ONLY})
    assert ws.sync().changed == 1 and ws.grep("opens at ten") and not ws.grep("<b>")


def test_the_extra_takes_effect_at_the_next_sync(make, monkeypatch):
    with monkeypatch.context() as without:
        for package in "markitdown", "pypdfium2":
            without.setitem(sys.modules, package, None)
        ws = make(FILES)
        status = ws.status()
        assert status.unsearched == {".docx": 1, ".html": 1, ".pdf": 1} and "vikingfs[documents]" in status.advice[0]
        assert found(ws, "pelican") and ws.read("web/cafe.html").startswith("<html>")
        with pytest.raises(UnreadableError, match=r"vikingfs\[documents\]"):
            ws.read("home/lease.pdf")
    assert ws.sync().added == 3 and found(ws, "walrus")


def test_a_canvas_links_to_its_cards_and_notes_link_to_documents(make):
    board = canvas({"type": "file", "file": "plants/Vine.md"}, {"type": "text", "text": "See [[Shed]] #plan"})
    ws = make(FILES | {"a.canvas": board, "plants/Vine.md": "Grapes.", "Shed.md": "By ![[lease.pdf#page=2]]."})
    for target, source in ("plants/Vine.md", "a.canvas"), ("Shed.md", "a.canvas"), ("home/lease.pdf", "Shed.md"):
        assert [link.source for link in ws.links(target).incoming] == [f"viking://{source}"]
    assert found(ws, "see", tags=["plan"]) == ["a.canvas"]


def test_reading_takes_the_text_from_the_index(make, root, conversions):
    ws = make(FILES | {"bad.pdf": "%PDF-1.4 and no more"})
    conversions.clear()
    assert ws.read("home/lease.pdf#Page 2") == "## Page 2\n\nNo walrus may be kept indoors.\n"
    assert ws.grep("walrus") and ws.stat("home/lease.pdf").lines == 7 and "damaged" in ws.abstract("bad.pdf")
    assert conversions == []
    put(root, {"home/lease.pdf": pdf(lines("The rent is due weekly."))})
    assert "weekly" in ws.ls("home")[0].abstract and "weekly" in ws.read("home/lease.pdf") and ws.sync()
    assert conversions == ["pdf"]


def test_read_gives_the_source_of_what_is_included_or_damaged(make):
    ws = make(FILES | {"cut.canvas": '{"nodes'}, config='include = ["*.html"]\n')
    assert ws.read("web/cafe.html").encode() == FILES["web/cafe.html"] and ws.read("cut.canvas") == '{"nodes'


def test_nothing_is_kept_of_an_ignored_document(make, root):
    ws = make(FILES | {".vikingignore": "home/"})
    assert "walrus" in ws.read("home/lease.pdf") and "rent" in ws.abstract("home/lease.pdf")
    assert not any(b"walrus" in file.read_bytes() for file in (root / ".vikingfs").rglob("*") if file.is_file())


def test_recall_masks_a_key_in_a_document(make):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    text = make({"a.docx": docx(paragraph(f"The walrus deploys with {key} today."))}).recall("walrus deploys").text
    assert "walrus deploys" in text and key not in text


def test_links_still_lead_to_attachments_that_obsidian_excludes(make):
    files = {"a.md": "![[map.png]] ![[lease.pdf]]", "Files/map.png": b"\0", "Files/lease.pdf": FILES["home/lease.pdf"]}
    assert not make(files | {".obsidian/app.json": '{"userIgnoreFilters": ["Files/"]}'}).links("a.md").broken
