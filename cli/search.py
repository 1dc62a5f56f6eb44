"""Commands that search."""

from typing import Annotated, Literal

import typer

from vikingfs.results import Found, Hit, Match, Step
from vikingfs.uri import ROOT, depth_of, name_of, to_path

from .browse import Limit, branches, default_limit
from .output import one_line, paint, paint_node, print_text, safe, say, show, wants_json, warn
from .session import Json, Under, command, open_workspace, uri_argument

_LINE_CHARS = 2000

Query = Annotated[list[str], typer.Argument(help="Plain words; there is no query syntax.")]
Mode = Annotated[
    Literal["tree", "flat", "deep"],
    typer.Option("--mode", help="tree walks the directories; deep looks harder; flat ranks passages alone."),
]


@command(
    "find",
    "find when is the boiler serviced",
    "find --trace --under projects 'double charges'",
    "find --layer abstract travel",
)
def find(
    context: typer.Context,
    query: Query,
    under: Under = ROOT,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="At most this many hits.")] = 10,
    layer: Annotated[
        Literal["full", "abstract", "overview"],
        typer.Option("--layer", help="Return files and directories at this layer, not passages."),
    ] = "full",
    mode: Mode = "tree",
    trace: Annotated[
        bool, typer.Option("--trace", help="Draw the walk: what was opened or passed over, and why.")
    ] = False,
    json: Json = False,
) -> None:
    """Search by keywords and meaning, from the top directory down."""
    found = open_workspace(context).find(" ".join(query), under, limit, mode, layer=layer)
    warn(found.warnings)
    show(found, lambda _: _print_found(found, trace))


def _print_found(found: Found, trace: bool) -> None:
    if trace and found.trace:
        _print_trace(found.trace)
        print()
    for hit in found.hits:
        _print_hit(hit)
    if not found.hits:
        say("nothing found")
    if found.pending and not found.warnings:
        say(f"{found.pending:,} texts are searched by keywords only, until `vikingfs sync` embeds them")


def _print_hit(hit: Hit) -> None:
    lines = f"lines {hit.start_line}:{hit.end_line}" if hit.layer == "full" else ""
    details = "  ".join(filter(None, [lines, f"{hit.score:.2f}", " > ".join(hit.headings)]))
    print(f"{paint_node(hit.uri, not hit.start_line)}  {paint(details, 'quiet')}")
    print_text(hit.text, indent="    ")
    print()


def _print_trace(trace: list[Step]) -> None:
    """The steps come in visiting order; here each is drawn below its parent."""
    order = {to_path(step.uri): position for position, step in reversed(list(enumerate(trace)))}
    base = depth_of(to_path(trace[0].uri))

    def lineage(step: Step) -> list[int]:
        parts = to_path(step.uri).split("/")
        return [order.get("/".join(parts[:depth]), len(trace)) for depth in range(base + 1, len(parts) + 1)]

    steps = sorted(trace[1:], key=lineage)
    depths = [1 if step.action == "followed" else depth_of(to_path(step.uri)) - base for step in steps]
    for step, branch in zip([trace[0], *steps], ["", *branches(depths)], strict=True):
        name = name_of(step.uri) + "/" * step.is_dir if branch and step.action != "followed" else step.uri
        passed = step.action == "passed"
        verdict = paint(f"{step.action} {step.score:.2f}", "quiet" if passed else "good")
        print(
            f"{branch}{paint(name, 'quiet') if passed else paint_node(name, step.is_dir)}  {verdict}  {paint(one_line(step.why), 'quiet')}"
        )


@command("grep", "grep -i 'invoice #[0-9]+'", "grep -F -C 2 'v3.8.1' projects")
def grep(
    context: typer.Context,
    pattern: Annotated[str, typer.Argument(help="A regular expression, matched within each line.")],
    uri: Annotated[str | None, uri_argument("The same as --under.")] = None,
    under: Under = ROOT,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", "-i", help="Match in any case.")] = False,
    fixed: Annotated[bool, typer.Option("--fixed", "-F", help="The pattern is plain text.")] = False,
    around: Annotated[int, typer.Option("--context", "-C", min=0, help="Show this many lines on each side.")] = 0,
    limit: Limit = None,
    json: Json = False,
) -> None:
    """Print the lines that match a pattern."""
    most = default_limit(limit)
    matches = open_workspace(context).grep(
        pattern, uri or under, ignore_case=ignore_case, fixed=fixed, context=around, limit=most + 1 if most else None
    )
    show(matches[: most or None], lambda shown: _print_matches(shown, around))
    if most and len(matches) > most:
        (say if wants_json() else print)(
            f"… more than {most:,} matches; narrow it with --under, or use --limit 0 for all"
        )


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
