"""After any sequence of changes, everything derived equals that of a fresh rebuild."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from conftest import KEYWORDS_ONLY, assert_equals_a_rebuild, put
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from vikingfs import VikingError, Workspace

WORDS = ["walrus", "otter", "narwhal", "puffin"]
word = st.sampled_from(WORDS)
directory = st.sampled_from(["a", "b", "a/b", "ab", "a/x.md"])
new_file = st.builds("{}/{}".format, directory, st.sampled_from(["x.md", "y.txt", "README.md"])) | st.just("x.md")
line = st.builds(
    str.format, st.sampled_from(["# The {}", "We saw the {} by the pier.", "- a {} [[x]]", "", "{}"]), word
)
text = st.lists(line, max_size=4).map("\n".join)
choice = st.integers(0, 99)


class Changes(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        put(self.root, {".vikingfs/config.toml": KEYWORDS_ONLY, "a/x.md": "An otter.", "b/y.txt": "A walrus."})
        self.ws = Workspace(self.root)
        self.ws.sync()
        self.edited_by_hand = False

    def node(self, number):
        paths = sorted(path.relative_to(self.root).as_posix() for path in self.root.rglob("*"))
        paths = [path for path in paths if "/." not in f"/{path}"] or ["x.md"]
        return paths[number % len(paths)]

    def call(self, verb, *arguments, **options):
        with suppress(VikingError):
            getattr(self.ws, verb)(*arguments, **options)

    def by_hand(self, change, *arguments):
        self.edited_by_hand = True
        with suppress(OSError):
            change(*arguments)

    @rule(path=new_file, text=text)
    def write(self, path, text):
        self.call("write", path, text, overwrite=True)

    @rule(number=choice, text=text)
    def append(self, number, text):
        self.call("append", self.node(number), text)

    @rule(number=choice, old=word, new=word)
    def edit(self, number, old, new):
        self.call("edit", self.node(number), old, new, replace_all=True)

    @rule(number=choice, to=directory | new_file, links=st.booleans())
    def mv(self, number, to, links):
        self.call("mv", self.node(number), to, update_links=links)

    @rule(number=choice, purge=st.booleans())
    def rm(self, number, purge):
        self.call("rm", self.node(number), purge=purge)

    @rule(path=directory | new_file, verb=st.sampled_from(["restore", "mkdir", "overview", "ls"]))
    def other_verb(self, path, verb):
        self.call(verb, path)

    @rule(path=new_file | directory.map("{}/.abstract.md".format), text=text | st.just(b"\0binary"))
    def save(self, path, text):
        self.by_hand(put, self.root, {path: text or "Mine."})

    @rule(pattern=st.sampled_from(["", "b/", "*.txt"]))
    def ignore(self, pattern):
        self.by_hand(put, self.root, {".vikingignore": pattern})

    @rule(number=choice, to=directory | new_file)
    def rename(self, number, to):
        self.by_hand(os.rename, self.root / self.node(number), self.root / to)

    @rule(number=choice)
    def delete(self, number):
        path = self.root / self.node(number)
        self.by_hand(shutil.rmtree if path.is_dir() else os.unlink, path)

    @rule(word=word)
    def hits_are_on_disk(self, word):
        for hit in self.ws.find(word).hits:
            assert hit.text in self.ws.read(hit.uri, lines=(hit.start_line, hit.end_line))

    @rule()
    def equals_a_rebuild(self):
        if self.edited_by_hand:
            self.ws.sync()
            self.edited_by_hand = False
        assert_equals_a_rebuild(self.ws, WORDS)

    def teardown(self):
        try:
            self.equals_a_rebuild()
        finally:
            self.ws.close()
            shutil.rmtree(self.root)


def test_any_sequence_equals_a_rebuild(sized):
    options = settings(
        max_examples=sized(12, 120),
        stateful_step_count=20,
        derandomize=True,
        phases=[Phase.generate],  # shrinking a failure takes many minutes
        report_multiple_bugs=False,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Changes, settings=options)
