"""A runtime's templates are no memories. What was filled in is."""

import runpy
import shutil
import sys
from pathlib import Path

from conftest import put


def installed(runtime, path):
    return next(Path(sys.prefix, "runtimes", runtime).glob(f"lib/*/site-packages/{path}"))


def entries(ws, target):
    return [entry.text for entry in ws.memory.list(target)]


def test_nanobots_templates_untouched_and_half_filled(make, tmp_path):
    source, ws = tmp_path / "bot", make()
    shutil.copytree(installed("nanobot", "nanobot/templates"), source)
    report = ws.import_from("nanobot", source)
    assert report.added == {} and ["template" in skipped.reason for skipped in report.skipped] == [True] * 5

    user, memory, soul = ((source / name).read_text() for name in ("USER.md", "memory/MEMORY.md", "SOUL.md"))
    user = user.replace("(your name)", "(Maren)").replace("[ ]", "[x]", 1).replace("- \n", "- Sailing\n", 1)
    memory = memory.replace("\n---", "- [ ] Renew the passport\n\n(The key is under the mat)\n\n---")
    put(source, {"USER.md": user.replace("\n", "\r\n"), "memory/MEMORY.md": memory, "SOUL.md": f"{soul}- Be dry.\n"})
    ws.import_from("nanobot", source)
    assert [text.partition(": ")[2] for text in entries(ws, "user") + entries(ws, "memory")] == [
        "**Name**: (Maren)",
        "[x] Casual",
        "Sailing",
        "[ ] Renew the passport",
        "(The key is under the mat)",
    ]
    assert ws.read("agent/SOUL.md") == f"{soul}- Be dry.\n"


def test_hermess_default_souls(make, tmp_path):
    souls, ws = runpy.run_path(installed("hermes", "hermes_cli/default_soul.py")), make()
    for soul in souls["DEFAULT_SOUL_MD"], *souls["_LEGACY_TEMPLATE_SOULS"]:
        put(tmp_path, {"hermes/SOUL.md": soul})
        report = ws.import_from("hermes", tmp_path / "hermes")
        assert report.added == {} and "template" in report.skipped[0].reason


def test_openclaws_markers_and_empty_fields(make, tmp_path):
    user = (
        "# USER.md\n\n- **Name:** Maren\n- **Town:**\n- **Pet:** _(if any)_\n- **Boats:**\n  - Puffin\n\n_(Ask later.)_\n\n"
        "<!-- observed: 2026-01-02 | status: superseded -->\n\n- Prefer tea,\n  with milk.\n- Never call.\n"
        "<!-- observed: 2026-02-02 | status: active -->\n- Prefer coffee.\n"
        "<!-- observed: 2026-01-02 | status: superseded -->\n- Prefer miles.\n"
    )
    identity = "# IDENTITY.md\n\n- **Name:**\n  Pip\n- **Hat:**\n  _(choose one)_\n"
    put(tmp_path / "claw", {"USER.md": user, "IDENTITY.md": identity})
    ws = make()
    assert ws.import_from("openclaw", tmp_path / "claw").skipped[0].what.startswith("2 entries")
    assert entries(ws, "user") == ["**Name:** Maren", "**Boats:**\n- Puffin", "Never call.", "Prefer coffee."]
    assert ws.read("agent/imported/openclaw/IDENTITY.md") == "# IDENTITY.md\n\n- **Name:**\n  Pip\n"
