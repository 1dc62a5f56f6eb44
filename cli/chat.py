"""The command that chooses a chat model."""

from typing import Annotated, Literal

import typer

from vikingfs.layers.words import counted
from vikingfs.results import ChatChoice

from .common import Json, command, open_workspace
from .output import print_text, show

_RECEIVERS = {"claude": "Anthropic", "codex": "OpenAI"}


@command("chat", "chat claude", "chat codex --dry-run", "chat off")
def chat(
    context: typer.Context,
    program: Annotated[
        Literal["claude", "codex", "off"] | None, typer.Argument(help="Leave it out to see how things stand.")
    ] = None,
    model: Annotated[str, typer.Option("--model", help="Default: the program's cheap one.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would send and cost.")] = False,
    json: Json = False,
) -> None:
    """Let the Claude Code or Codex that you are logged in to write this workspace's summaries and facts."""

    def as_text(choice: ChatChoice) -> None:
        if not choice.program:
            print(
                f"neither claude nor codex {'would be' if dry_run else 'is'} used; `vikingfs chat claude --dry-run` says what one would cost"
            )
            return
        also = " Codex adds your global AGENTS.md, if you have one." if choice.program == "codex" else ""
        print_text(
            f"{choice.model} through {choice.program} {'would be' if dry_run else 'is'} this workspace's chat model.\n\n"
            f"Sends  the text of notes, folder listings, conversations, facts and rules, and questions to `ask`, to\n"
            f"       {_RECEIVERS[choice.program]} or wherever that program is set to send. Flagged secrets are masked.{also}\n"
            f"Costs  {counted(choice.jobs, 'job')} now, in {counted(choice.calls, 'call')} and up to about {choice.tokens:,} tokens, "
            "of your plan or key; then more as notes change.\n"
            f"When   during `sync` and while a watcher or an agent's server runs: at most {counted(choice.max_calls, 'call')} "
            "for each sync,\n       and for each hour that each of those runs. `ask` and `session commit` call it too.\n\n"
            f"The choice {'would be' if dry_run else 'is'} kept in {choice.settings}. `vikingfs chat off` ends it."
        )

    show(open_workspace(context).chat(program, model=model, dry_run=dry_run), as_text)
