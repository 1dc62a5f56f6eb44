"""Commands that look after the workspace."""

import os
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

import typer

from vikingfs.layers.words import counted
from vikingfs.results import Cleaned, Diagnosis, Status, SyncReport

from .common import Json, command, open_workspace, turn_to_the_connected
from .handoff import answering
from .output import paint, safe, say, show, warn

_LISTED = 20
_TYPES = 10
_STOP_SECONDS = 3

Embed = Annotated[
    Literal["all", "layers", "none"],
    typer.Option("--embed", help="Make vectors for everything, for abstracts only, or not at all."),
]


def _summary(report: SyncReport) -> str:
    counts = {
        "added": report.added,
        "changed": report.changed,
        "removed": report.removed,
        "sidecars updated": report.sidecars,
        f"text{'s' * (report.embedded != 1)} embedded": report.embedded,
        f"call{'s' * (report.chat_calls != 1)} to the chat model": report.chat_calls,
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "nothing changed"


def _report_sync(report: SyncReport, opening: str) -> None:
    def as_text(_: SyncReport) -> None:
        print(safe(f"{opening} in {report.seconds:.1f} s: {_summary(report)}"))
        for notice in report.notices:
            print(safe(notice))
        if report.skipped:
            print(f"{counted(len(report.skipped), 'file')} skipped; `vikingfs status` says why")
        if report.pending and not report.warnings:
            print(f"{counted(report.pending, 'text')} not yet embedded; `vikingfs sync` or `watch` does that")
        if report.chat_pending:
            print(f"{counted(report.chat_pending, 'job')} pending for the chat model; the next `sync` goes on")

    warn(report.warnings)
    show(report, as_text)


@command("init", "init", "init ~/memory --agent")
def init(
    context: typer.Context,
    folder: Annotated[str | None, typer.Argument(help="Default: -C, or the current directory.")] = None,
    agent: Annotated[
        bool, typer.Option("--agent", help="Also lay out agent/, user/, peers/, sessions/ and resources/.")
    ] = False,
    json: Json = False,
) -> None:
    """Make a folder a workspace, and index it by keywords."""
    context.obj.needs_the_disk("`init`")
    root = os.path.expanduser(folder or context.obj.root or os.getcwd())
    if not os.path.lexists(root):
        os.makedirs(root)
    workspace = open_workspace(context, root)
    _report_sync(workspace.init(agent=agent), f"{workspace.root} is ready")


@command("sync", "sync", "sync --embed layers")
def sync(
    context: typer.Context,
    embed: Embed = "all",
    rehash: Annotated[
        bool, typer.Option("--rehash", help="Read every file, even if its size and times are unchanged.")
    ] = False,
    no_chat: Annotated[bool, typer.Option("--no-chat", help="Make no call to the chat model.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Change nothing; say what the chat model would cost.")
    ] = False,
    json: Json = False,
) -> None:
    """Bring layers and indexes up to date. It can be interrupted, and resumes."""

    def estimate(_: SyncReport) -> None:
        print(f"files: {_summary(replace(report, chat_calls=0))}")
        later = f"; {report.chat_pending:,} more would wait for later runs" if report.chat_pending else ""
        print(f"chat model: {counted(report.chat_calls, 'call')}, up to about {report.chat_tokens:,} tokens{later}")

    report = open_workspace(context).sync(embed, rehash=rehash, chat=not no_chat, dry_run=dry_run)
    show(report, estimate) if dry_run else _report_sync(report, "synced")


def stop_on_signals() -> None:
    """As Ctrl-C does. A stop that hangs is cut short, which is safe: every change is made to survive a kill."""

    def stop(*_: object) -> None:
        deadline = threading.Timer(_STOP_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    for each in signal.SIGINT, signal.SIGTERM:
        signal.signal(each, stop)


@command("watch", "watch", "watch --poll --embed layers")
def watch(
    context: typer.Context,
    embed: Embed = "all",
    poll: Annotated[bool, typer.Option("--poll", help="Scan every few seconds, as a network drive needs.")] = False,
    json: Json = False,
) -> None:
    """Keep everything current until stopped, and embed when idle."""
    workspace, total = open_workspace(context), SyncReport()

    def on_sync(report: SyncReport) -> None:
        for name in "added", "changed", "removed", "sidecars":
            setattr(total, name, getattr(total, name) + getattr(report, name))
        warn(report.warnings)
        say(f"{time.strftime('%H:%M:%S')} {_summary(report)}")

    stop_on_signals()
    with suppress(KeyboardInterrupt):
        workspace.watch(embed, poll=poll, on_sync=on_sync)
        context.with_resource(answering(workspace))
        say(f"watching {workspace.root}; press Ctrl-C to stop")
        while True:
            time.sleep(0.25)  # a signal that another thread receives does not end a sleep
    show(total, lambda _: print(f"stopped: {_summary(total)}"))


@command("status", "status", "status --json")
def status(context: typer.Context, json: Json = False) -> None:
    """Show counts, pending work, skipped files, pinned sidecars, models and the watcher."""
    show(open_workspace(context).status(), _print_status)


def _print_status(found: Status) -> None:
    rows = {
        "workspace": found.root,
        **({"index": found.index} if found.index.startswith("PostgreSQL") else {}),
        "indexed": f"{counted(found.files, 'file')}, {counted(found.directories, 'directory')}, "
        f"{counted(found.passages, 'passage')}",
        **({"unsearched": _by_type(found.unsearched)} if found.unsearched else {}),
        "unsynced": f"{counted(found.unsynced, 'file')}; run `vikingfs sync`" if found.unsynced else "nothing",
        "to embed": f"{counted(found.pending_layers, 'abstract')}, {counted(found.pending_passages, 'passage')}"
        if found.pending
        else "nothing",
        **found.models,
        **({"to write": f"{counted(found.chat_pending, 'job')} for the chat model"} if found.chat_pending else {}),
        "watcher": "; ".join(filter(None, ["running" if found.watching else "", found.watcher_problem]))
        or "not running",
    }
    for name, value in rows.items():
        print(f"{paint(f'{name:10}', 'quiet')} {safe(value)}")
    print_list("skipped", [f"{problem.uri}: {problem.reason}" for problem in found.skipped])
    print_list("warnings", [f"{problem.uri}: {problem.reason}" for problem in found.warnings])
    print_list("conflict copies; merge each into its original, and remove it", found.conflicts)
    print_list(
        "masked in prompts, until `trust`", [f"{flag.uri}:{flag.line or 'name'} {flag.kind}" for flag in found.flagged]
    )
    for kind in dict.fromkeys(item.kind for item in found.unapproved):
        waiting = [item.what for item in found.unapproved if item.kind == kind]
        print_list(f"came through git, and unused until `vikingfs approve {kind}`", waiting)
    stale = ": the notes below it have changed; edit it, or delete it to unpin"
    print_list("pinned", [pin.uri + stale * pin.stale for pin in sorted(found.pinned, key=lambda pin: not pin.stale)])
    print_list("advice", found.advice)


def _by_type(counts: dict[str, int]) -> str:
    named = [f"{count:,} {suffix}" for suffix, count in counts.items()][:_TYPES]
    others = sum(list(counts.values())[_TYPES:])
    return ", ".join(named) + f", {others:,} of other types" * bool(others)


def print_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        print(paint(f"{title} ({len(lines):,})", "notice"))
        for line in lines[:_LISTED]:
            print(f"  {safe(line)}")
        if len(lines) > _LISTED:
            print(f"  … {len(lines) - _LISTED:,} more; --json lists them all")


@command("approve", "approve endpoints")
def approve(
    context: typer.Context,
    kind: Annotated[Literal["endpoints", "trust", "tokens"], typer.Argument(help="`status` lists what is waiting.")],
    json: Json = False,
) -> None:
    """Accept, on this machine, the endpoints, trust marks or tokens that came through git."""
    approved = open_workspace(context).approve(kind)
    lines = [safe(f"approved {item.what}") for item in approved]
    show(approved, lambda _: print("\n".join(lines)) if lines else say("nothing is waiting"))


@command("doctor", "doctor", "doctor --fix")
def doctor(
    context: typer.Context,
    fix: Annotated[bool, typer.Option("--fix", help="Repair what can be repaired.")] = False,
    json: Json = False,
) -> None:
    """Check the index, sidecars, models, watch limit and connected agents. Exits 1 if a problem remains."""
    from vikingfs.agents.checking import check_clients

    def as_text(_: Diagnosis) -> None:
        for check in diagnosis.checks:
            verdict, style = ("fixed", "notice") if check.fixed else ("ok", "good") if check.ok else ("problem", "bad")
            print(f"{paint(f'{verdict:7}', style)} {check.name:11} {safe(check.detail)}")
        if not own.ok and not fix:
            print("`vikingfs doctor --fix` repairs what it can")

    turn_to_the_connected(context)
    workspace = open_workspace(context)
    own = Diagnosis(True, []) if context.obj.url and not fix else workspace.doctor(fix=fix)
    checks = own.checks + check_clients(workspace)
    diagnosis = Diagnosis(all(check.ok for check in checks), checks)
    show(diagnosis, as_text)
    if not diagnosis.ok:
        raise typer.Exit(1)


@command("clean", "clean")
def clean(context: typer.Context, json: Json = False) -> None:
    """Remove the index and generated sidecars. Notes, settings and history stay."""

    def as_text(cleaned: Cleaned) -> None:
        print(f"removed the index and {counted(cleaned.sidecars, 'sidecar')}")
        print_list("kept, as they were edited by hand", cleaned.pinned)

    show(open_workspace(context).clean(), as_text)
