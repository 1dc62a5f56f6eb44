"""Commands for curated entries, the snapshot, skills and flagged text."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .common import EVERYWHERE, Budget, Group, Json, Under, Uri, command, open_workspace, text_from
from .output import one_line, paint, print_text, safe, say, show, warn

if TYPE_CHECKING:
    from vikingfs.memory.results import Remembered, Skill

memory = Group("memory", "Keep the entries that go into every prompt.")
skill = Group("skill", "Keep procedures, as folders with a SKILL.md.")

TargetOption = Annotated[
    Literal["memory", "user"],
    typer.Option("--target", help="memory is agent/MEMORY.md; user is user/USER.md, or a teammate's own."),
]
Old = Annotated[str, typer.Argument(help="Any part of the entry that no other entry has.")]


def _report(change: "Remembered") -> None:
    done = "already there" if change.action == "unchanged" else change.action
    warn([*change.warnings, *(f"a similar entry exists: {text}" for text in change.similar)])
    show(change, lambda _: print(f"{done} in {change.uri}: {one_line(change.text)}"))


@memory("add", "memory add 'Deploys go out on Tuesdays.'", "memory add --target user 'Prefers metric units.'")
def add(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="The entry, or - to read standard input.")],
    target: TargetOption = "memory",
    json: Json = False,
) -> None:
    """Add an entry. A duplicate changes nothing."""
    _report(open_workspace(context).memory.add(text_from(text), target))


@memory("replace", "memory replace Tuesdays 'Deploys go out on Thursdays.'")
def replace(
    context: typer.Context,
    old: Old,
    new: Annotated[str, typer.Argument(help="The whole new entry.")],
    target: TargetOption = "memory",
    json: Json = False,
) -> None:
    """Replace a whole entry."""
    _report(open_workspace(context).memory.replace(old, new, target))


@memory("remove", "memory remove Thursdays")
def remove(context: typer.Context, old: Old, target: TargetOption = "memory", json: Json = False) -> None:
    """Remove an entry. The file's earlier version is in history."""
    _report(open_workspace(context).memory.remove(old, target))


@memory("list", "memory list --target user")
def list_entries(context: typer.Context, target: TargetOption = "memory", json: Json = False) -> None:
    """List the entries, and mark those that are past the snapshot's budget."""

    def as_text(_: object) -> None:
        for entry in entries:
            print(
                f"- {one_line(entry.text)}" + ("" if entry.in_snapshot else paint("  (not in the snapshot)", "notice"))
            )
        if not entries:
            say("no entries")

    entries = open_workspace(context).memory.list(target)
    show(entries, as_text)


@command("snapshot", "snapshot", "snapshot --session chat-42 --budget 1500")
def snapshot(
    context: typer.Context,
    session: Annotated[
        str | None, typer.Option("--session", metavar="ID", help="Freeze it: this session always gets the same bytes.")
    ] = None,
    budget: Budget = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(
            "--leave-out",
            metavar="SECTION",
            help="soul, rules, user, profile, memory, last, skills or map. Repeatable.",
        ),
    ] = None,
    peer: Annotated[str, typer.Option("--peer", metavar="ID", help="Who the agent talks with. Default: user.")] = "",
    project: Annotated[
        str, typer.Option("--project", metavar="NAME", help="Add its rules and its last conversation.")
    ] = "",
    known: Annotated[
        list[str] | None,
        typer.Option("--known", metavar="ENTRY", help="One that is in the prompt already. Repeatable."),
    ] = None,
    json: Json = False,
) -> None:
    """Print the block for a system prompt, in 3,000 tokens by default."""
    made = open_workspace(context).snapshot(
        session, budget=budget, leave_out=leave_out or (), peer=peer, known=known or (), project=project
    )
    show(made, lambda _: print_text(made.text))


@command("trust", "trust resources/prompt-attacks.md", "trust --revoke resources")
def trust(
    context: typer.Context,
    uri: Uri,
    line: Annotated[
        int | None, typer.Option("--line", min=0, help="Only the flag that `status` lists at this line; 0 for a name.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Mask it again.")] = False,
    json: Json = False,
) -> None:
    """Stop masking the text that is now flagged in a note or directory."""

    def as_text(_: object) -> None:
        for flag in flags:
            print(safe(f"{'masked again' if revoke else 'trusted'}: {flag.uri}:{flag.line or 'name'} ({flag.kind})"))
        if not flags:
            say(f"nothing there is {'trusted' if revoke else 'masked'}")

    flags = open_workspace(context).trust(uri, line=line, revoke=revoke)
    show(flags, as_text)


@command("ask", "ask when is the boiler serviced", "ask --peer wilma 'what does she grow'")
def ask(
    context: typer.Context,
    question: Annotated[list[str], typer.Argument(help="Plain words.")],
    peer: Annotated[str, typer.Option("--peer", metavar="ID", help="The question is about this peer.")] = "",
    under: Under = EVERYWHERE,
    budget: Budget = None,
    json: Json = False,
) -> None:
    """Answer from the notes, with citations. With no chat model, quote them."""

    def as_text(_: object) -> None:
        print_text(answer.text + ("\n\n" if answer.citations else ""))
        for number, hit in enumerate(answer.citations, 1):
            print(
                paint(
                    f"[{number}] {hit.uri}" + (f"#L{hit.start_line}-L{hit.end_line}" if hit.start_line else ""), "quiet"
                )
            )

    answer = open_workspace(context).ask(" ".join(question), peer=peer, under=under, budget=budget)
    warn(answer.warnings)
    show(answer, as_text)


@skill(
    "add",
    "skill add ./trip-planning",
    "skill add backup --description 'Use to back up the photos.' 'Run restic, then check it.'",
)
def add_skill(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A name, or the path of a folder with a SKILL.md.")],
    text: Annotated[str | None, typer.Argument(help="After a name: the procedure. Default: standard input.")] = None,
    description: Annotated[str, typer.Option("--description", help="When to use it. This is its abstract.")] = "",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the skill if it exists.")] = False,
    json: Json = False,
) -> None:
    """Write a skill, or copy one in."""
    skills = open_workspace(context).skill
    if text is None and (os.path.basename(name) != name or name == "SKILL.md" or os.path.isfile(f"{name}/SKILL.md")):
        added = skills.copy(name, description=description, overwrite=overwrite)
    else:
        added = skills.add(name, text_from(text), description=description, overwrite=overwrite)
    warn(added.warnings)
    show(added, lambda _: print(safe(f"wrote {added.uri}")))


@skill("list", "skill list")
def list_skills(context: typer.Context, json: Json = False) -> None:
    """List the skills, with their descriptions."""

    def as_text(skills: "list[Skill]") -> None:
        for found in skills:
            print(f"{paint(found.name, 'file')}  {one_line(found.description)}")
            warn(found.warnings)
        if not skills:
            say("no skills")

    show(open_workspace(context).skill.list(), as_text)


@skill("show", "skill show trip-planning")
def show_skill(
    context: typer.Context, name: Annotated[str, typer.Argument(help="The skill's name.")], json: Json = False
) -> None:
    """Print a skill, and name its other files."""
    found = open_workspace(context).skill.show(name)
    show(found, lambda _: print_text(found.text + "".join(f"\nalso: {uri}" for uri in found.files)))
