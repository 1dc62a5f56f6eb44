"""Commands that search."""

from typing import Annotated, Any, Literal

import typer

from vikingfs.layers.words import counted
from vikingfs.notes.text import lines_named
from vikingfs.results import REFUSED_BELOW, Evaluation, Found, Hit, Links, Match, Recalled
from vikingfs.uri import ROOT

from .browse import Limit, ask, default_limit, show_paths
from .common import (
    EVERYWHERE,
    ExitCode,
    Json,
    Null,
    Paths,
    Under,
    Uri,
    command,
    open_workspace,
    uri_argument,
    uri_option,
    with_filters,
)
from .output import cut, exit_unless, paint, paint_node, print_text, safe, say, show, wants_json, warn
from .trace import print_trace

_LINE_CHARS = 2000
_ABOUT_PRINTING = ("trace", "full_trace", "paths", "null", "exit_code", "json")

Query = Annotated[list[str], typer.Argument(help="Plain words. Those in double quotes are preferred as a phrase.")]
Mode = Annotated[
    Literal["tree", "flat", "deep"],
    typer.Option("--mode", help="tree walks the directories; deep looks harder; flat ranks passages alone."),
]

Recent = Annotated[bool, typer.Option("--recent", help="Prefer newer notes.")]
Project = Annotated[str, typer.Option("--project", metavar="NAME", help="Prefer notes of this project.")]
Require = Annotated[
    list[str] | None, typer.Option("--require", metavar="WORD", help="Only notes with this word or phrase. Repeatable.")
]
Without = Annotated[
    list[str] | None, typer.Option("--without", metavar="WORD", help="No notes with this word or phrase. Repeatable.")
]


def _search(context: typer.Context, verb: str, query: list[str]) -> Any:
    """Each option that is not about printing goes to the verb under its own name."""
    options = {name: value for name, value in context.params.items() if name not in _ABOUT_PRINTING and name != "query"}
    result = ask(context, verb, query=" ".join(query), **options)
    warn(result.warnings)
    if result.searched_for:
        say(f"searched for: {result.searched_for}")
    return result


@command(
    "find",
    "find when is the boiler serviced",
    "find --trace --under projects 'double charges'",
    "find --layer abstract travel",
)
@with_filters()
def find(
    context: typer.Context,
    query: Query,
    under: Under = EVERYWHERE,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="At most this many hits.")] = 10,
    layer: Annotated[
        Literal["full", "abstract", "overview"],
        typer.Option("--layer", help="Return files and directories at this layer, not passages."),
    ] = "full",
    mode: Mode = "tree",
    recent: Recent = False,
    project: Project = "",
    require: Require = None,
    without: Without = None,
    trace: Annotated[bool, typer.Option("--trace", help="Draw the way to the hits, and what matched on it.")] = False,
    full_trace: Annotated[bool, typer.Option("--full-trace", help="Draw all that was opened or passed over.")] = False,
    paths: Paths = False,
    null: Null = False,
    exit_code: ExitCode = False,
    json: Json = False,
    **filters: Any,
) -> None:
    """Search by keywords and meaning, from the top directory down."""
    found = _search(context, "find", query)
    if paths or null:
        show_paths(context, [uri for hit in found.hits for uri in (hit.uri, *hit.copies)], None)
        _mention_doubts(found)
    else:
        show(found, lambda _: _print_found(found, trace or full_trace, full_trace))
    exit_unless(found.hits and found.confidence >= REFUSED_BELOW)


def _print_found(found: Found, trace: bool, is_full: bool) -> None:
    if trace and found.trace:
        print_trace(found, is_full)
        print()
    for hit in found.hits:
        _print_hit(hit)
    _mention_doubts(found)


def _mention_doubts(found: Found) -> None:
    if not found.hits:
        say("nothing found")
    elif found.confidence < REFUSED_BELOW:
        say(f"confidence {found.confidence:.2f}: these may have nothing to do with the query")
    _mention_pending(found)


def _mention_pending(result: Found | Recalled) -> None:
    if result.pending and not result.warnings:
        say(f"{result.pending:,} texts are searched by keywords only, until `vikingfs sync` embeds them")


def _print_hit(hit: Hit) -> None:
    lines = lines_named(hit.start_line, hit.end_line) if hit.layer == "full" else ""
    details = "  ".join(filter(None, [lines, f"{hit.score:.2f}", " > ".join(hit.headings)]))
    print(f"{paint_node(hit.uri, not hit.start_line)}  {paint(details, 'quiet')}")
    print_text(hit.text, indent="    ")
    if hit.copies:
        print(paint(f"    also in {', '.join(hit.copies)}", "quiet"))
    print()


@command(
    "recall",
    "recall 'what is Lumi allergic to' --budget 300",
    "recall --context-window 32000 --exclude user/USER.md travel plans",
)
@with_filters()
def recall(
    context: typer.Context,
    query: Query,
    under: Under = EVERYWHERE,
    budget: Annotated[
        int | None, typer.Option("--budget", min=1, help="At most this many tokens. Default: 1000.")
    ] = None,
    context_window: Annotated[
        int | None, typer.Option("--context-window", min=1, help="Use a twentieth of a model's window.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        uri_option("--exclude", "Leave out a node, or lines as URI#L3-L9. Repeatable."),
    ] = None,
    mode: Mode = "tree",
    recent: Recent = False,
    project: Project = "",
    require: Require = None,
    without: Without = None,
    fence: Annotated[bool, typer.Option("--fence", help="Wrap the text in <memory-context>.")] = False,
    exit_code: ExitCode = False,
    json: Json = False,
    **filters: Any,
) -> None:
    """Print context for a prompt within a token budget, or nothing if nothing is relevant."""

    def as_text(_: Recalled) -> None:
        print_text(recalled.text)
        if recalled.refused:
            say(f"refused: {recalled.reason}")
        _mention_pending(recalled)

    recalled = _search(context, "recall", query)
    show(recalled, as_text)
    exit_unless(not recalled.refused)


@command("links", "links projects/billing/runbook.md", "links")
def links(context: typer.Context, uri: Uri = ROOT, limit: Limit = None, json: Json = False) -> None:
    """Show the outgoing, incoming and broken links of a note or directory."""

    def as_text(found: Links) -> None:
        for title, group in ("outgoing", found.outgoing), ("incoming", found.incoming), ("broken", found.broken):
            print(paint(f"{title} ({len(group):,})", "bad" if title == "broken" and group else "notice"))
            for link in (shown := cut(group, default_limit(limit))):
                print(safe(f"  {link.source}:{link.line} -> {link.target}{'#' if link.heading else ''}{link.heading}"))
            if len(shown) < len(group):
                print(f"  … {len(group) - len(shown):,} more; use --limit 0 for all")

    show(open_workspace(context).links(uri), as_text)


@command("eval", "eval questions.jsonl", "eval questions.jsonl --mode flat")
def evaluate(
    context: typer.Context,
    questions: Annotated[str, typer.Argument(help="JSON lines, each with a question and its evidence.")],
    mode: Mode = "tree",
    json: Json = False,
) -> None:
    """Score search on your own questions."""

    def as_text(result: Evaluation) -> None:
        print(
            f"{counted(result.questions, 'question')}, {result.milliseconds} ms each, {len(result.missed):,} missed (--json lists them)"
        )
        for name, score in result.scores.items():
            print(f"{score:.3f}  {safe(name)}")
        if result.pending:
            say(f"{result.pending:,} texts were not embedded; `vikingfs sync` does that")

    show(open_workspace(context).eval(questions, mode=mode), as_text)


@command("grep", "grep -i 'invoice #[0-9]+'", "grep -F -C 2 'v3.8.1' projects", "grep -0 TODO | xargs -0 wc -l")
def grep(
    context: typer.Context,
    pattern: Annotated[str, typer.Argument(help="A regular expression, matched within each line.")],
    uri: Annotated[list[str] | None, uri_argument("The same as --under.")] = None,
    under: Under = EVERYWHERE,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", "-i", help="Match in any case.")] = False,
    fixed: Annotated[bool, typer.Option("--fixed", "-F", help="The pattern is plain text.")] = False,
    around: Annotated[int, typer.Option("--context", "-C", min=0, help="Show this many lines on each side.")] = 0,
    limit: Limit = None,
    paths: Paths = False,
    null: Null = False,
    exit_code: ExitCode = False,
    json: Json = False,
) -> None:
    """Print the lines that match a pattern."""
    most = 0 if paths or null else default_limit(limit)
    places = uri if uri and under == EVERYWHERE else [*(uri or ()), *under]
    options = {"ignore_case": ignore_case, "fixed": fixed, "context": around, "limit": most + 1 if most else None}
    matches = ask(context, "grep", pattern=pattern, under=places, **options)
    if paths or null:
        show_paths(context, [match.uri for match in matches], limit)
    else:
        show(matches[: most or None], lambda shown: _print_matches(shown, around))
    if most and len(matches) > most:
        (say if wants_json() else print)(
            f"… more than {most:,} matches; narrow it with --under, or use --limit 0 for all"
        )
    exit_unless(matches)


def _print_matches(matches: list[Match], around: int) -> None:
    lines: dict[tuple[str, int], str] = {}
    for match in matches:
        for number, text in enumerate([*match.before, match.text, *match.after], match.line - len(match.before)):
            lines[match.uri, number] = text
    matched = {(match.uri, match.line) for match in matches}
    for position, ((uri, number), text) in enumerate(lines.items()):
        if around and position and (uri, number - 1) not in lines:
            print("--")
        mark = ":" if (uri, number) in matched else "-"
        if len(text) > _LINE_CHARS:
            text = f"{text[:_LINE_CHARS]}… (cut; `read --lines {number}` prints all of it)"
        print(f"{paint(uri, 'file')}{mark}{paint(str(number), 'good')}{mark}{safe(text)}")
    if not matches:
        say("no matches")
