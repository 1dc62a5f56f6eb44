"""Commands for transcripts and their summaries."""

from json import dumps
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from vikingfs.layers.words import counted

from .browse import Limit, show_first
from .common import Budget, Group, Json, command, file_text, open_workspace, text_from, with_filters
from .output import one_line, paint, print_text, safe, say, show, warn, wrapped
from .search import Query

if TYPE_CHECKING:
    from vikingfs.memory.results import Committed, Recorded, Session, SessionHit, Transcript

session = Group("session", "Record, read and search conversations.")

Id = Annotated[str, typer.Argument(help="The session's id: any one line of text.")]
Title = Annotated[str, typer.Option("--title", help="What it is about.")]
Parent = Annotated[str, typer.Option("--parent", metavar="ID", help="The session that this one came of.")]
Relation = Annotated[
    Literal["compaction", "branch", "delegation"] | None, typer.Option("--relation", help="How it came of its parent.")
]
Speaker = Annotated[str, typer.Option("--peer", metavar="ID", help="Who speaks in user messages that have no name.")]
Project = Annotated[str, typer.Option("--project", metavar="NAME", help="The project that it belongs to.")]
OnlyProject = Annotated[str, typer.Option("--project", metavar="NAME", help="Only this project's.")]


def _messages(file: str) -> list[dict[str, Any]]:
    from vikingfs.memory.conversations.messages import parse_messages

    return parse_messages(file_text(file), "standard input" if file == "-" else file)


def _print_recorded(recorded: "Recorded") -> None:
    known = f", {recorded.skipped:,} there already" if recorded.skipped else ""
    print(safe(f"{recorded.uri}: {counted(recorded.added, 'message')} added{known}"))


@session(
    "add", "session add chat-42 chat.jsonl", "session add chat-43 - --parent chat-42 --relation branch < more.jsonl"
)
def add(
    context: typer.Context,
    id: Id,
    file: Annotated[str, typer.Argument(help="JSON lines with `role` and `content`, or - for standard input.")],
    title: Title = "",
    parent: Parent = "",
    relation: Relation = None,
    peer: Speaker = "",
    project: Project = "",
    json: Json = False,
) -> None:
    """Record a conversation. Sending it again adds only what is new."""
    sessions = open_workspace(context).session
    recorded = sessions.add(
        id, _messages(file), title=title, parent=parent, relation=relation or "", peer=peer, project=project
    )
    warn(recorded.warnings)
    show(recorded, _print_recorded)


@session("append", "session append chat-42 --role assistant 'The boiler is due in October.'")
def append(
    context: typer.Context,
    id: Id,
    text: Annotated[str | None, typer.Argument(help="What was said. Default: standard input.")] = None,
    role: Annotated[str, typer.Option("--role", help="user, assistant, tool or any other.")] = "user",
    name: Annotated[str, typer.Option("--name", help="Who said it.")] = "",
    title: Title = "",
    parent: Parent = "",
    relation: Relation = None,
    peer: Speaker = "",
    project: Project = "",
    json: Json = False,
) -> None:
    """Record one message, at a cost that does not grow with the session."""
    message = {"role": role, "content": text_from(text)} | ({"name": name} if name else {})
    sessions = open_workspace(context).session
    recorded = sessions.append(
        id, message, title=title, parent=parent, relation=relation or "", peer=peer, project=project
    )
    warn(recorded.warnings)
    show(recorded, _print_recorded)


@session("commit", "session commit chat-42", "session commit chat-42 chat.jsonl --no-wait")
def commit(
    context: typer.Context,
    id: Id,
    file: Annotated[str | None, typer.Argument(help="Messages to add first, as for `session add`.")] = None,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Leave the chat model and the ladder for later.")] = False,
    json: Json = False,
) -> None:
    """Store the turns, then a summary, facts and rules. Safe to repeat."""

    def as_text(done: "Committed") -> None:
        _print_recorded(done)
        print_text(done.summary, "  ")
        for fact in done.candidates:
            kind = "candidate" if fact.status == "candidate" else "rule" if fact.is_rule else "fact"
            print(f"{kind} {fact.id}  {safe(fact.subject)}: {one_line(fact.text)}")
        if done.pending:
            say(f"{counted(done.pending, 'job')} pending for the chat model; `sync` or `watch` does that")

    committed = open_workspace(context).session.commit(id, _messages(file) if file else (), wait=not no_wait)
    warn(committed.warnings)
    show(committed, as_text)


def _headline(found: "Session") -> str:
    parent = f"{found.relation} of {found.parent}" if found.parent else ""
    details = [
        found.ended[:16].replace("T", " "),
        found.project,
        counted(found.count, "message"),
        parent,
        "" if found.committed else "not committed",
    ]
    return f"{paint(found.id, 'file')}  {paint(', '.join(filter(None, details)), 'quiet')}  {one_line(found.topic)}".rstrip()


@session("show", "session show chat-42", "session show chat-42 --json")
def show_session(context: typer.Context, id: Id, json: Json = False) -> None:
    """Print a conversation. With --json, its messages are exactly as they were given."""

    def as_text(found: "Transcript") -> None:
        print(_headline(found))
        for message in found.messages:
            content = message.get("content") or message.get("tool_calls") or ""
            print(f"\n{paint(str(message.get('name') or message['role']) + ':', 'good')}")
            print_text(content if isinstance(content, str) else dumps(content, ensure_ascii=False), "  ")

    show(open_workspace(context).session.show(id), as_text)


@session("list", "session list", "session list --project shop --since 7d")
@with_filters("since", "until")
def list_sessions(
    context: typer.Context, limit: Limit = None, project: OnlyProject = "", json: Json = False, **filters: Any
) -> None:
    """List the sessions, the latest first."""
    sessions = open_workspace(context).session.list(project=project, **filters)
    show_first(sessions, limit, lambda shown: print("\n".join(map(_headline, shown))) if shown else say("no sessions"))


@session("search", "session search which plumber did we choose", "session search --around 3 --since 2026-06 holiday")
@with_filters("since", "until")
def search(
    context: typer.Context,
    query: Query,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="At most this many sessions.")] = 5,
    around: Annotated[int, typer.Option("--around", min=0, help="Turns on each side of a match.")] = 1,
    exclude: Annotated[str, typer.Option("--exclude", metavar="ID", help="Leave out this session.")] = "",
    json: Json = False,
    **filters: Any,
) -> None:
    """Find conversations, with the turns around each match and a summary."""

    def as_text(hits: "list[SessionHit]") -> None:
        for hit in hits:
            print(
                f"{paint(' > '.join(hit.lineage) or hit.uri, 'file')}  {paint(f'{hit.date}  {hit.score:.2f}', 'quiet')}  {safe(hit.title)}".rstrip()
            )
            print(f"  {wrapped(hit.summary, 2)}")
            for turn in hit.turns:
                speaker = f"{turn.speaker}: " if turn.speaker else ""
                speaker += f"(in {turn.session}) " if turn.session != hit.id else ""
                print(f"  {'>' if turn.matches else ' '} {wrapped(speaker + turn.text, 4)}")
            print()
        if not hits:
            say("nothing found")

    sessions = open_workspace(context).session
    show(sessions.search(" ".join(query), limit, around=around, exclude=exclude, **filters), as_text)


@command("recap", "recap --budget 1000", "recap --messages 1-100", "recap --project shop --since 2w")
@with_filters("since", "until")
def recap(
    context: typer.Context,
    budget: Budget = None,
    window: Annotated[
        int | None, typer.Option("--context-window", min=1, help="Use a fifth of a model's window.")
    ] = None,
    messages: Annotated[
        str | None, typer.Option("--messages", metavar="FIRST-LAST", help="Open a rung: only these messages.")
    ] = None,
    project: OnlyProject = "",
    json: Json = False,
    **filters: Any,
) -> None:
    """Print all sessions in 2,000 tokens by default: coarse for the old, word for word for the latest."""
    made = open_workspace(context).recap(budget, context_window=window, messages=messages, project=project, **filters)
    warn(made.warnings)
    show(made, lambda _: print_text(made.text) if made.text else say("no sessions"))
