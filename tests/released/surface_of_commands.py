"""Describes the commands from their `--help`, and the fields of some `--json` answers."""

import io
import json
import multiprocessing
import re
import subprocess
import sys
from contextlib import redirect_stdout, suppress
from importlib.metadata import entry_points

_UNLISTED = ["cat"]


def _help(command):
    (script,) = entry_points(group="console_scripts", name="vikingfs")
    sys.argv = ["vikingfs", *command.split(), "--help"]
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        script.load()()
    return printed.getvalue()


def _rows(text, heading):
    """Each row of the sections whose headings end so, as its first column and the rest."""
    section = "\n".join(part.partition("\n\n")[0] for part in re.split(rf"\n(?:\w.* )?{heading}:\n", text)[1:])
    for row in re.split(r"\n(?=  \S)", section) if section else ():
        first, *rest = re.split(r"\s{2,}", row.strip())
        yield first, " ".join(rest)


def _value(first, rest):
    notes = found[1].split("; ") if (found := re.search(r"\[([^\[]*)\]$", rest)) else []
    value = {"required": "required" in notes}
    value |= dict(note.replace("env var", "variable").split(": ", 1) for note in notes if ": " in note)
    choices = re.search(r"[<\[{]([\w-]+(?:\|[\w-]+)+)[>\]}]", first)
    return value | ({"enum": choices[1].split("|")} if choices else {})


def _describe(text):
    inputs = {}
    for place, (first, rest) in enumerate(_rows(text, "Arguments"), 1):
        inputs[f"argument {place}"] = _value(first, rest) | {"types": ["one", *["many"] * ("..." in first)]}
    for first, rest in _rows(text, "Options"):
        flags = re.findall(r"(?<!\S)--?\w[\w-]*", first)
        takes = ["flag"] if first.endswith(flags[-1]) else ["one", *["many"] * ("<list" in first)]
        inputs |= dict.fromkeys(flags, _value(first, rest) | {"types": takes})
    return {"inputs": inputs}


def _all_commands():
    """Starting Python anew for each would take half a minute, so each runs in a fork of this process."""
    texts = {"": _help("")}
    level = [*(name for name, _ in _rows(texts[""], "Commands")), *_UNLISTED]
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        while level:
            texts |= zip(level, pool.map(_help, level, chunksize=1), strict=True)
            level = [f"{group} {name}" for group in level for name, _ in _rows(texts[group], "Commands")]
    return {f"vikingfs {command}".strip(): _describe(text) for command, text in texts.items() if text}


def describe_commands():
    return json.loads(subprocess.run([sys.executable, __file__], stdout=subprocess.PIPE, check=True).stdout)


def _keys(value):
    if isinstance(value, list):
        return {"[]": _keys(value[0])} if value else {}
    return {key: _keys(item) for key, item in value.items()} if isinstance(value, dict) else {}


def describe_json(ws):
    """One answer of each form: text, a failure, a result class, a list, and the two that have no class."""
    from conftest import chat_of, run_command

    ws.write("otter.md", "The otter sleeps.")
    ws.peer.add("ann")
    ws.fact.add("ann", "Keeps bees.")
    ws.session.commit("talk", chat_of("I live in Varrow."))
    ws.session.add("other", chat_of("Hello."), peer="slack:U1")
    commands = ["read otter.md", "read missing.md", "find otter", "session list", "review build", "install --print"]
    return {line: _keys(json.loads(run_command("-C", ws.root, *line.split(), "--json").stdout)) for line in commands}


if __name__ == "__main__":
    print(json.dumps(_all_commands()))
