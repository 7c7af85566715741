"""A team that edits one record in two clones and in the browser, and a model of who had seen what.

The model knows nothing of how xceweb finds a base. It is told of every edit as it is made, and so knows for each
value which others its author had seen.
"""

import re
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from scenarios.bugs.editing import edit_bug, get_bug, values_of
from scenarios.bugs.models import Bug, BugConflict
from tests.support.records import IMPORTER, download, settle, two_clones, upload

FIELDS = ("status", "component", "section:Fix")
# The lines between the fields let git merge edits of different ones.
TEXT = """---
status: "first"
id: "bug-5"
severity: "low"
component: "first"
timestamp: "2026-02-01T09:00:00Z"
occurrences: 1
---

# bug-5: Slots are counted twice

## Fix
first
"""
PATTERNS = {"status": r'(?m)(?<=^status: ")\w+', "component": r'(?<=component: ")\w+', "section:Fix": r"(?<=Fix\n)\w+"}
FIELD, CLONE, CHANCE = st.sampled_from(FIELDS), st.sampled_from([0, 1]), st.booleans()
# Hypothesis leaves most rules out of any one history. So each is followed by some everyday work, on one busy field.
EVERYDAY = ["type and sync", "triage and sync", "share", "triage", "type", "take back", "type back", "commit", "sync"]
THEN = st.lists(st.sampled_from(EVERYDAY), min_size=1, max_size=3)
COUNTS = Counter()


@dataclass(eq=False)
class Write:
    value: str
    # The writes that its author replaced, and all that theirs had.
    saw: set = field(default_factory=set, repr=False)
    replaced: "Write | None" = field(default=None, repr=False)

    def saw_value(self, value):
        return any(each.value == value for each in self.saw)


def read(text):
    return {name: re.search(pattern, text)[0] for name, pattern in PATTERNS.items()}


def put(text, name, value):
    return re.sub(PATTERNS[name], value, text)


class Team(RuleBasedStateMachine):
    @initialize(takes_turns=CHANCE, busy=FIELD)
    def begin(self, takes_turns, busy):
        """A team that takes turns edits only a field's latest value, and moves records through git alone."""
        COUNTS["histories"] += 1
        COUNTS["histories without a concurrent edit"] += takes_turns
        Bug.objects.all().delete()
        self.takes_turns, self.busy, self.numbers = takes_turns, busy, count()
        self.root = Path(tempfile.mkdtemp())
        self.clones = two_clones(self.root, TEXT)
        first = {name: Write("first") for name in FIELDS}
        self.ours, self.latest = dict(first), dict(first)
        # The writes that xceweb has been shown.
        self.received = {name: {write} for name, write in first.items()}
        # What each work tree, commit and stash holds.
        self.trees = [dict(first), dict(first)]
        self.commits = {self.head(0): dict(first)}
        self.stashes = [[], []]
        self.downloads = [(TEXT, dict(first))]
        # A value that was taken back and turns up in a new commit may be typed afresh, or be the old edit carried over
        # by a rebase, a squash or a stash. Nobody can tell, so that alone may conflict in a team that takes turns.
        self.taken_back = set()
        self.clones[0].sync()

    def teardown(self):
        if hasattr(self, "root"):
            shutil.rmtree(self.root)

    def check_invariants(self, *arguments, **options):
        COUNTS["steps"] += 1
        return super().check_invariants(*arguments, **options)

    def head(self, at):
        return self.clones[at].git("rev-parse", "HEAD")

    def file(self, at):
        [path] = (self.clones[at].path / "bugs").rglob("*.md")
        return path

    def is_clean(self, at):
        return not self.clones[at].git("status", "--porcelain")

    def write_over(self, name, old, goes_back=False):
        """None if the team would not make this edit."""
        if self.takes_turns and old is not self.latest[name]:
            return None
        value = old.replaced.value if goes_back and old.replaced else f"v{next(self.numbers)}"
        if old.saw_value(value):
            self.taken_back.add((name, old.value))
        return Write(value, old.saw | {old}, old)

    def follow(self, at, *sources):
        """Git has changed the work tree. Each value is the latest write of it in the trees that went in."""
        for name, value in read(self.file(at).read_text()).items():
            writes = [source[name] for source in sources if source[name].value == value]
            self.trees[at][name] = max(writes, key=lambda write: len(write.saw))

    def then(self, at, steps):
        for step in steps:
            COUNTS["everyday steps"] += 1
            if step.startswith("type"):
                self.edit_file(at, self.busy, step == "type back", ())
            if step.startswith(("triage", "take")):
                self.edit_in_browser(self.busy, step == "take back", at, ())
            if step in ("commit", "share"):
                self.commit(at)
            if step == "share":
                self.push(at)
                at = 1 - at
                self.pull(at, "--no-rebase", ())
            if step.endswith("sync"):
                self.sync(at)

    # People

    @rule(name=FIELD, goes_back=CHANCE, at=CLONE, then=THEN)
    def edit_in_browser(self, name, goes_back, at, then):
        if write := self.write_over(name, self.ours[name], goes_back):
            edit_bug(get_bug("bug-5"), {name: write.value}, IMPORTER)
            self.ours[name] = self.latest[name] = write
            self.received[name].add(write)
        self.then(at, then)

    @rule(at=CLONE, name=FIELD, goes_back=CHANCE, then=THEN)
    def edit_file(self, at, name, goes_back, then):
        committed = self.commits[self.head(at)][name]
        write = self.write_over(name, self.trees[at][name], goes_back)
        # Putting an uncommitted change back by hand cannot be told from `git restore`, which makes an old copy.
        if write and write.value != committed.value:
            self.file(at).write_text(put(self.file(at).read_text(), name, write.value))
            self.trees[at][name] = self.latest[name] = write
        self.then(at, then)

    @rule(at=CLONE, then=THEN)
    def move(self, at, then):
        path, top = self.file(at), self.clones[at].path / "bugs"
        (top / "done").mkdir(exist_ok=True)
        self.clones[at].git("mv", path, (top / "done" if path.parent == top else top) / path.name)
        self.then(at, then)

    @rule(at=CLONE, then=THEN)
    def download(self, at, then):
        self.downloads.append((download(), dict(self.ours)))
        self.then(at, then)

    @precondition(lambda self: not self.takes_turns)
    @rule(pick=st.integers(0, 3), name=FIELD, goes_back=CHANCE, at=CLONE, then=THEN)
    def upload_a_download(self, pick, name, goes_back, at, then):
        text, tree = self.downloads[-1 - pick % len(self.downloads)]
        write = self.write_over(name, tree[name], goes_back)
        self.take_in(tree | {name: write}, lambda: upload(put(text, name, write.value)))
        self.then(at, then)

    @precondition(lambda self: not self.takes_turns)
    @rule(at=CLONE, then=THEN)
    def upload_a_file(self, at, then):
        self.take_in(self.trees[at], lambda: upload(self.file(at).read_text()))
        self.then(at, then)

    @precondition(lambda self: BugConflict.objects.exists())
    @rule(take_theirs=CHANCE, at=CLONE, then=THEN)
    def settle(self, take_theirs, at, then):
        conflict = BugConflict.objects.earliest("pk")
        name, ours = conflict.field, self.ours[conflict.field]
        both = {ours} | {write for write in self.received[name] if write.value == conflict.theirs}
        settle(conflict, take_theirs)
        saw = both.union(*(write.saw for write in both))
        pick = Write(conflict.theirs, saw, ours) if take_theirs else Write(ours.value, saw)
        if not take_theirs:
            self.taken_back.add((name, conflict.theirs))
        self.ours[name] = self.latest[name] = pick
        self.received[name].add(pick)
        self.then(at, then)

    # Git. What lies uncommitted is committed first, where git would refuse otherwise.

    def commit(self, at):
        if not self.is_clean(at):
            self.commits[self.clones[at].commit(f"Work {next(self.numbers)}")] = dict(self.trees[at])

    def push(self, at):
        self.clones[at].attempt("push", "origin", "main")

    def combine(self, at, other, command):
        """A merge or a rebase. One that git cannot finish is given up."""
        self.commit(at)
        clone, before = self.clones[at], self.head(at)
        if clone.attempt(*command).returncode or clone.git("ls-files", "--unmerged"):
            clone.attempt("rebase", "--abort")
            clone.git("reset", "--hard", before)
            return
        self.follow(at, self.commits[before], self.commits[clone.git("rev-parse", other)])
        self.commit(at)
        self.commits.setdefault(self.head(at), dict(self.trees[at]))

    @rule(at=CLONE, how=st.sampled_from(["--no-rebase", "--rebase"]), then=THEN)
    def pull(self, at, how, then):
        self.combine(at, "origin/main", ["pull", "--no-edit", how, "origin", "main"])
        self.then(at, then)

    @rule(at=CLONE, work=THEN, how=st.sampled_from(["--no-ff", "--squash"]), then=THEN)
    def work_on_a_branch_and_merge_it(self, at, work, how, then):
        self.switch(at, "side", work)
        self.switch(at, "main", ())
        self.combine(at, "side", ["merge", "--no-edit", how, "side"])
        self.then(at, then)

    @rule(at=CLONE, to=st.sampled_from(["side", "main", "HEAD~"]), then=THEN)
    def switch(self, at, to, then):
        self.commit(at)
        clone = self.clones[at]
        clone.attempt("branch", "side")
        commit = clone.attempt("rev-parse", to).stdout.strip()
        if commit in self.commits:
            clone.git("checkout", to)
            self.trees[at] = dict(self.commits[commit])
        self.then(at, then)

    @rule(at=CLONE, then=THEN)
    def revert(self, at, then):
        self.commit(at)
        clone, tree = self.clones[at], self.trees[at]
        is_first = clone.attempt("rev-parse", "HEAD~").returncode
        if not is_first and not clone.attempt("revert", "--no-commit", "HEAD").returncode:
            values = read(self.file(at).read_text())
            names = [name for name in FIELDS if values[name] != tree[name].value]
            if self.takes_turns and any(tree[name] is not self.latest[name] for name in names):
                clone.git("reset", "--hard")
                names = []
            for name in names:
                self.taken_back.add((name, tree[name].value))
                tree[name] = self.latest[name] = Write(values[name], tree[name].saw | {tree[name]}, tree[name])
            self.commit(at)
            clone.attempt("revert", "--quit")
        self.then(at, then)

    @rule(at=CLONE, then=THEN)
    def stash(self, at, then):
        if not self.is_clean(at):
            self.clones[at].git("stash")
            self.stashes[at].append(dict(self.trees[at]))
            self.trees[at] = dict(self.commits[self.head(at)])
        self.then(at, then)

    @precondition(lambda self: any(self.stashes))
    @rule(then=THEN)
    def pop_stash(self, then):
        at = 0 if self.stashes[0] else 1
        self.commit(at)
        if self.clones[at].attempt("stash", "pop").returncode:
            self.clones[at].git("reset", "--hard")
        else:
            self.follow(at, self.trees[at], self.stashes[at].pop())
        self.then(at, then)

    # xceweb

    @rule(at=CLONE, then=THEN)
    def sync(self, at, then=()):
        self.take_in(self.trees[at], self.clones[at].bugs.load)
        self.export(at)
        if not BugConflict.objects.exists():
            assert read(self.file(at).read_text()) == {name: write.value for name, write in self.ours.items()}
        self.then(at, then)

    @rule(at=CLONE, then=THEN)
    def export(self, at, then=()):
        self.clones[at].bugs.export()
        assert Bug.objects.count() == 1
        is_written = False
        for name, value in read(self.file(at).read_text()).items():
            theirs = self.trees[at][name]
            if value != theirs.value:
                assert value == self.ours[name].value
                assert self.may_give_way(name, theirs), f"the export replaced {name} {theirs.value} unseen"
                self.trees[at][name], is_written = self.ours[name], True
            elif value == self.ours[name].value and theirs in self.ours[name].saw:
                self.trees[at][name] = self.ours[name]
        COUNTS["files written"] += is_written
        self.then(at, then)

    def may_give_way(self, name, write):
        """Someone whose edit xceweb has was looking at this very write; or at its value, unless it answers theirs."""
        for other in self.received[name]:
            if write in other.saw or (other.saw_value(write.value) and other not in write.saw):
                return True
        return False

    def answer_to(self, name, ours, theirs):
        """The other clone is asked too, and may have committed the same value over ours. To git, that is this edit."""
        if theirs.saw_value(ours.value) and theirs not in ours.saw:
            return theirs
        for committed in self.commits.values():
            write = committed[name]
            if write.value == theirs.value and ours in write.saw:
                self.received[name].add(write)
                return write
        return theirs

    def take_in(self, tree, action):
        before = set(BugConflict.objects.values_list("field", "theirs"))
        action()
        disputed = set(BugConflict.objects.values_list("field", "theirs"))
        values = values_of(get_bug("bug-5"))
        for name, theirs in tree.items():
            ours = self.ours[name]
            self.received[name].add(theirs)
            if values[name] != ours.value:
                assert values[name] == theirs.value
                theirs = self.answer_to(name, ours, theirs)
                assert theirs.saw_value(ours.value), f"{name} {ours.value} was replaced unseen by {theirs.value}"
                assert theirs not in ours.saw, f"{name} went back to {theirs.value}"
                self.ours[name] = theirs
                COUNTS["edits taken"] += 1
            elif theirs.value == ours.value:
                if ours in theirs.saw:
                    self.ours[name] = theirs
            elif (name, theirs.value) not in disputed:
                assert self.may_give_way(name, theirs), f"{name} {theirs.value} was dropped unseen"
        for name, value in before - disputed:
            # The answer may lie in a commit whose value was replaced since, or in the other clone, which is asked too.
            writes = [*self.received[name], *(committed[name] for committed in self.commits.values())]
            is_answered = value == values[name] or any(write.saw_value(value) for write in writes)
            assert is_answered, f"the conflict over {name} {value} ended unseen"
        COUNTS["conflicts"] += len(disputed - before)
        if self.takes_turns:
            doubtful = {name for name, _ in before | (disputed & self.taken_back)}
            assert {name for name, _ in disputed} <= doubtful, f"nobody edited at once, yet {disputed} conflict"
            COUNTS["conflicts without a concurrent edit"] += len(disputed - before)


class TeamOnTwoMachines(Team):
    def write_over(self, name, old, goes_back=False):
        """A value that is typed again may also be a copy of an export on the other machine, which cannot be asked."""
        write = super().write_over(name, old, goes_back)
        if write and old.saw_value(write.value):
            self.taken_back.add((name, write.value))
        return write
