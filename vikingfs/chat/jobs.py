"""Work for the chat model. A job is pending for as long as its text is extractive, so there is no queue to lose."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from ..config import ChatConfig, ProgramConfig
from ..errors import ConflictError, ModelError, NotFoundError, UnreadableError
from ..hashing import content_hash
from ..layers.replies import ReplyCache
from ..models.chat import Chat
from ..models.estimate import estimate_tokens
from ..sync.progress import Progress, silent
from ..tree.home import Home
from .batches import BATCH_ROLE, ROLE, answers_in, batched, prompt_of

SOURCE_TOKENS = 3000
REPLY_TOKENS = 350
_FAILURES_IN_A_ROW = 3
_BATCH_TOKENS = 16_000


class Task(NamedTuple):
    instruction: str
    source: str
    """With flagged text masked."""
    check: Callable[[str, str], str]
    """Takes the reply and the source. Returns what to keep, or raises ModelError."""
    apply: Callable[[str], None]
    key: str = ""
    reply_tokens: int = REPLY_TOKENS


class Job(NamedTuple):
    uri: str
    tokens: int
    """About the size of its source."""
    prepare: Callable[[], Task | None]
    """Called when its turn comes, since it may rest on the jobs before it."""
    waits: bool = False
    """For the replies to those, so it cannot share a call with them."""

    @property
    def cost(self) -> int:
        return min(self.tokens, SOURCE_TOKENS) + 80 + REPLY_TOKENS


@dataclass
class Spent:
    calls: int = 0
    tokens: int = 0
    pending: int = 0
    warnings: list[str] = field(default_factory=list)


def _is_full(jobs: Sequence[Job], following: Job, batch: int) -> bool:
    return bool(jobs) and (
        len(jobs) >= batch or following.waits or sum(job.cost for job in (*jobs, following)) > _BATCH_TOKENS
    )


def in_calls(jobs: Iterable[Job], batch: int) -> list[list[Job]]:
    calls: list[list[Job]] = []
    for job in jobs:
        calls.append([job]) if not calls or _is_full(calls[-1], job, batch) else calls[-1].append(job)
    return calls


def run_jobs(home: Home, jobs: Iterable[Job], most_calls: int, progress: Progress = silent) -> Spent:
    """No lock is held during a call. A job that has failed before waits until the others are done."""
    queue = [*jobs]
    if (config := home.chat) is None:
        return Spent()
    run = _Run(home, config, len(queue), min(len(in_calls(queue, config.batch)), most_calls), progress)
    for is_retry in False, True:
        held, queue = queue, []
        for job in held:
            if _is_full([*run.gathered], job, config.batch):
                run.call()
            if not run.gather(job, is_retry, may_call=run.spent.calls < most_calls):
                queue.append(job)
            if run.has_stopped:
                return run.spent
        run.call()
    return run.spent


class _Run:
    def __init__(self, home: Home, config: ChatConfig | ProgramConfig, jobs: int, calls: int, progress: Progress):
        self._home, self._config, self._chat, self._written = home, config, Chat(config), ReplyCache(home)
        self._progress, self._calls = progress, calls
        self.spent, self.gathered = Spent(pending=jobs), dict[Job, Task]()
        self._failures, self.has_stopped = 0, False

    def gather(self, job: Job, is_retry: bool, *, may_call: bool) -> bool:
        """False if it is put off. A reply that was paid for earlier is used at once."""
        with self._guarded(job):
            if (task := job.prepare()) is None:
                return True
            task = task._replace(key=task.key or content_hash(f"{task.instruction}\0{task.source}".encode()))
            if reply := self._written.get(task.key):
                task.apply(reply)
                self.spent.pending -= 1
            elif not may_call or self._failures >= _FAILURES_IN_A_ROW or self._home.chat != self._config:
                self.has_stopped = True
            elif self._written.has_failed(task.key) and not is_retry:
                return False
            else:
                self.gathered[job] = task
        return True

    def call(self) -> None:
        tasks, self.gathered = self.gathered, {}
        if not tasks:
            return
        prompts = [prompt_of(task.instruction, task.source) for task in tasks.values()]
        self._progress("Asking the chat model", self.spent.calls, self._calls)
        self.spent.calls += 1
        room = sum(task.reply_tokens for task in tasks.values())
        self.spent.tokens += sum(map(estimate_tokens, prompts)) + room
        for task in tasks.values():
            self._written.put(task.key, "")
        failures, self._failures, replies = self._failures + 1, _FAILURES_IN_A_ROW, list[str]()  # no reply ends the run
        with self._guarded(*tasks):
            if len(prompts) == 1:
                replies = [self._chat.complete(ROLE, prompts[0], room)]
            else:
                replies = answers_in(self._chat.complete(BATCH_ROLE, batched(prompts), room), prompts)
            self._failures = failures
        for (job, task), reply in zip(tasks.items(), replies, strict=False):
            with self._guarded(job):
                self._written.put(task.key, reply := task.check(reply, task.source))
                self._failures = 0
                task.apply(reply)
                self.spent.pending -= 1

    @contextmanager
    def _guarded(self, job: Job, *others: Job) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            what = f"{job.uri} and {len(others)} more, all of" if others else f"{job.uri},"
            self.spent.warnings.append(f"the chat model failed on {what} which stays pending: {error}")
        except (ConflictError, NotFoundError, FileNotFoundError, UnreadableError):
            pass  # it changed meanwhile
