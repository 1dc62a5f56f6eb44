"""Commands for peers, facts and their upkeep."""

from functools import partial
from json import dumps, loads
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vikingfs.errors import InputError

from .common import Group, Json, command, file_text, open_workspace, uri_option
from .output import one_line, paint, print_text, safe, say, show, warn

if TYPE_CHECKING:
    from vikingfs.memory.results import Fact, Peer, Plan

peer = Group("peer", "Keep people and other agents, with aliases and a card each.")
fact = Group("fact", "Keep what is known of peers.")
review = Group("review", "Let an agent judge candidates, aliases, cards and sessions.")

Who = Annotated[str, typer.Argument(help="A peer's id, name or alias.")]
OnlyWho = Annotated[str, typer.Argument(help="Only this peer.")]
FactId = Annotated[str, typer.Argument(help="A fact's id, from `fact list`.")]


def _print_peer(found: "Peer", card: bool = True) -> None:
    details = ", ".join(filter(None, [found.name if found.name != found.id else "", found.kind, *found.aliases]))
    print(f"{paint(found.id, 'file')}  {paint(details, 'quiet')}")
    for line in found.card if card else ():
        print(f"  - {one_line(line)}")


def _report_peer(found: "Peer") -> None:
    warn(found.warnings)
    show(found, _print_peer)


@peer("add", "peer add wilma --name 'Wilma Osk' --alias telegram:1001")
def add_peer(
    context: typer.Context,
    id: Annotated[str, typer.Argument(help="A short id, which names its folder.")],
    name: Annotated[str, typer.Option("--name", help="The full name.")] = "",
    kind: Annotated[Literal["human", "agent", "group"] | None, typer.Option("--kind", help="Default: human.")] = None,
    aliases: Annotated[
        list[str] | None, typer.Option("--alias", help="Another name or a platform id. Repeatable.")
    ] = None,
    json: Json = False,
) -> None:
    """Add a peer, or update one."""
    _report_peer(open_workspace(context).peer.add(id, name=name, kind=kind or "", aliases=aliases or ()))


@peer("alias", "peer alias wilma discord:88")
def alias(
    context: typer.Context,
    peer: Who,
    alias: Annotated[str, typer.Argument(help="Another name, or a platform id such as telegram:1001.")],
    move: Annotated[bool, typer.Option("--move", help="Take it from the peer that has it.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take it away.")] = False,
    json: Json = False,
) -> None:
    """Give a peer an alias."""
    _report_peer(open_workspace(context).peer.alias(peer, alias, move=move, remove=remove))


@peer("merge", "peer merge w-osk wilma")
def merge(
    context: typer.Context,
    peer: Who,
    into: Annotated[str, typer.Argument(help="The peer to keep.")],
    json: Json = False,
) -> None:
    """Make two peers one. No transcript is changed."""
    _report_peer(open_workspace(context).peer.merge(peer, into))


@peer("card", "peer card wilma 'Lives next door.' 'Has the spare key.'")
def card(
    context: typer.Context,
    peer: Who,
    lines: Annotated[list[str] | None, typer.Argument(help="The whole new card. With none, print it.")] = None,
    json: Json = False,
) -> None:
    """Replace a peer's card."""
    peers = open_workspace(context).peer
    _report_peer(peers.card(peer, list(lines)) if lines else peers.show(peer))


@peer("show", "peer show telegram:1001")
def show_peer(context: typer.Context, peer: Who, json: Json = False) -> None:
    """Print a peer with its aliases and card."""
    _report_peer(open_workspace(context).peer.show(peer))


@peer("list", "peer list")
def list_peers(context: typer.Context, json: Json = False) -> None:
    """List the peers."""

    def as_text(peers: "list[Peer]") -> None:
        for found in peers:
            _print_peer(found, card=False)
        if not peers:
            say("no peers")

    show(open_workspace(context).peer.list(), as_text)


def _print_fact(found: "Fact") -> None:
    status = found.status + (f" by {found.superseded_by}" if found.superseded_by else "")
    days = f"{found.date} to {found.until}" if found.until else found.date
    scope = (" (rule" if found.is_rule else " (fact") + (f" in {found.project})" if found.project else ")")
    who = found.subject + (scope if found.is_rule or found.project else "")
    print(f"{paint(f'{found.id}  {days}  {status}', 'quiet')}  {paint(who, 'file')}: {one_line(found.text)}")


def _report_fact(found: "Fact") -> None:
    warn(found.warnings)
    show(found, _print_fact)


@fact("add", "fact add wilma 'Keeps bees.'", "fact add wilma 'Has three hives.' --evidence peers/wilma/notes.md")
def add_fact(
    context: typer.Context,
    subject: Annotated[str, typer.Argument(help="Whom it is about. A new name becomes a peer.")],
    text: Annotated[str, typer.Argument(help="One statement.")],
    observer: Annotated[str, typer.Option("--observer", help="Who holds it to be so. Default: agent.")] = "",
    evidence: Annotated[list[str] | None, uri_option("--evidence", "Where it is from. Repeatable.")] = None,
    date: Annotated[str | None, typer.Option("--date", metavar="YYYY-MM-DD", help="Default: today.")] = None,
    supersedes: Annotated[str, typer.Option("--supersedes", metavar="ID", help="The fact that it replaces.")] = "",
    rule: Annotated[bool, typer.Option("--rule", help="It tells the agent how to act.")] = False,
    project: Annotated[str, typer.Option("--project", metavar="NAME", help="It holds only there.")] = "",
    json: Json = False,
) -> None:
    """Add a fact, which is active at once."""
    facts = open_workspace(context).fact
    _report_fact(
        facts.add(
            subject,
            text,
            observer=observer,
            evidence=evidence or (),
            date=date,
            supersedes=supersedes,
            rule=rule,
            project=project,
        )
    )


@fact("correct", "fact correct f-3a9c1d2e07b4 'Has five hives.'")
def correct_fact(
    context: typer.Context,
    id: FactId,
    text: Annotated[str, typer.Argument(help="What holds now.")],
    date: Annotated[
        str | None, typer.Option("--date", metavar="YYYY-MM-DD", help="Since when. Default: today.")
    ] = None,
    project: Annotated[
        str | None, typer.Option("--project", metavar="NAME", help="Where it holds from now on; '' for everywhere.")
    ] = None,
    json: Json = False,
) -> None:
    """End a fact or a rule, and start a new one in its place, on the card too."""
    _report_fact(open_workspace(context).fact.correct(id, text, date=date, project=project))


@fact("list", "fact list wilma", "fact list --rules --project shop", "fact list --as-of 2026-03-01")
def list_facts(
    context: typer.Context,
    subject: OnlyWho = "",
    status: Annotated[
        Literal["active", "candidate", "superseded", "retracted", "held", "all"],
        typer.Option("--status", help="Which facts. `held` is all that agents are told."),
    ] = "active",
    as_of: Annotated[str | None, typer.Option("--as-of", metavar="DATE", help="What held on that day.")] = None,
    rules: Annotated[bool, typer.Option("--rules", help="Only rules.")] = False,
    project: Annotated[str, typer.Option("--project", metavar="NAME", help="Only what holds there.")] = "",
    json: Json = False,
) -> None:
    """List facts, the oldest first."""

    def as_text(facts: "list[Fact]") -> None:
        for found in facts:
            _print_fact(found)
        if not facts:
            say("no facts" if status == "all" or as_of else f"no {status} facts")
        if status == "active" and not as_of and (learned := len(listed(status="held")) - len(facts)):
            say(f"agents are also told {learned:,} learned and not yet confirmed; see --status held")

    listed = partial(open_workspace(context).fact.list, subject, as_of=as_of, rules=rules, project=project)
    show(listed(status=status), as_text)


@fact("show", "fact show f-3a9c1d2e07b4")
def show_fact(context: typer.Context, id: FactId, json: Json = False) -> None:
    """Print a fact with its observer and evidence."""

    def as_text(found: "Fact") -> None:
        _print_fact(found)
        evidence = "".join(f"\nevidence: {uri}" for uri in found.evidence)
        print_text(f"{found.uri}\nobserver: {found.observer}, source: {found.source}{evidence}", "  ")

    show(open_workspace(context).fact.show(id), as_text)


@fact("promote", "fact promote f-3a9c1d2e07b4")
def promote(context: typer.Context, id: FactId, json: Json = False) -> None:
    """Make a fact active."""
    _report_fact(open_workspace(context).fact.promote(id))


@fact("retract", "fact retract f-3a9c1d2e07b4")
def retract(context: typer.Context, id: FactId, json: Json = False) -> None:
    """Mark a fact as wrong. It stays on disk, and is no longer recalled."""
    _report_fact(open_workspace(context).fact.retract(id))


@fact("supersede", "fact supersede f-3a9c1d2e07b4 f-77e0b5a1c9d3")
def supersede(
    context: typer.Context,
    id: FactId,
    by: Annotated[str, typer.Argument(help="The fact that replaces it.")],
    json: Json = False,
) -> None:
    """Mark a fact as replaced by another."""
    _report_fact(open_workspace(context).fact.supersede(id, by))


def _report_plan(plan: "Plan", how_to_apply: str) -> None:
    def as_text(_: object) -> None:
        for step in plan.actions:
            print(
                f"{paint(f'{step.action:9}', 'good')} {safe(step.target)}  {one_line(step.text)}  {paint(step.reason, 'quiet')}".rstrip()
            )
        if plan.remaining:
            print(f"… and {plan.remaining:,} more for the next run")
        say("nothing to do" if not plan.actions else "done" if plan.applied else f"nothing was changed; {how_to_apply}")

    warn(plan.warnings)
    show(plan, as_text)


@command("consolidate", "consolidate", "consolidate wilma --apply")
def consolidate(
    context: typer.Context,
    peer: OnlyWho = "",
    apply: Annotated[bool, typer.Option("--apply", help="Carry out the plan.")] = False,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="At most this many actions.")] = 100,
    json: Json = False,
) -> None:
    """Plan to end duplicate and changed facts and to seed empty cards, and name conflicts."""
    _report_plan(open_workspace(context).consolidate(peer, apply=apply, limit=limit), "add --apply to do this")


@review("build", "review build > packet.json")
def build(
    context: typer.Context,
    peer: OnlyWho = "",
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="At most this many candidates.")] = 50,
    json: Json = False,
) -> None:
    """Print a JSON packet of what needs judgment, with the form of the answer."""
    packet = open_workspace(context).review.build(peer, limit=limit)
    show(packet, lambda _: print(dumps(packet, indent=1)))


@review("apply", "review apply answer.json --dry-run", "review apply - < answer.json")
def apply_review(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="The answer as JSON, or - for standard input.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check it.")] = False,
    json: Json = False,
) -> None:
    """Check an agent's answer, and apply all of it or nothing."""
    text = file_text(file)
    try:
        answer = loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the answer is not JSON: {error}; nothing was changed") from None
    _report_plan(open_workspace(context).review.apply(answer, dry_run=dry_run), "leave out --dry-run to do this")
