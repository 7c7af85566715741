"""What `run` says: a line for each scenario with a short diff, then the crashes and the totals; or JSON; and JUnit."""

import json
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scenarios.errors import InputError
from scenarios.formatters.comparison import listing
from scenarios.formatters.diff import Span, mark_words
from scenarios.management.plain.console import Console, Piece
from scenarios.runner.launch import PASS_ENV_HINT
from scenarios.runner.suite import Played
from scenarios.verification.report import by_crash, crash_lines, junit_document, junit_suite
from scenarios.verification.results import SERVICE, CheckResult, Crash, Result, Row, Verdict

_STYLES = {
    Verdict.PASSED: "green",
    Verdict.FAILED: "bold red",
    "flaky": "bold red",
    Verdict.NOT_VERIFIED: "bold yellow",
    "known open": "cyan",
}
_MOST_CHECKS = 3
_MOST_ROWS = 6
_MOST_PASSING_ADDRESSES = 10
_INDENT = " " * 4


@dataclass
class Finished:
    """One scenario's run. `updated` are the numbers of the steps whose `expect` was rewritten.

    `last_lines` are what the programs printed, if they failed before the first step. `complaints` are the last
    lines of standard error of each command, by the number of its step.
    """

    slug: str
    path: Path | None
    result: Result
    url: str = ""
    is_flaky: bool = False
    updated: list[int] = field(default_factory=list)
    last_lines: list[str] | None = None
    was_retried: bool = False
    complaints: dict[int | None, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, played: Played) -> "Finished":
        crash, transcript = played.result.crash, played.transcript
        finished = cls(played.document.slug, played.path, played.result, was_retried=transcript.plays.retries)
        if crash and not crash.frames and not (transcript.typed or transcript.start.prompt):
            finished.last_lines = [line for line in transcript.lines() if line.strip()][-_MOST_ROWS:]
        for number, exchange in enumerate(transcript.typed, 1):
            if lines := exchange.stderr:
                finished.complaints[number] = lines[-_MOST_ROWS:]
        return finished

    @property
    def label(self) -> str:
        if self.result.is_flaky:
            return "flaky"
        if self.result.verdict is Verdict.PASSED and self.result.known_open:
            return "known open"
        return self.result.verdict.value


def _hints_on_starting(crash: Crash | None) -> list[str]:
    if crash is None or crash.kind == "time-out":  # Its message names the setting that was waited for.
        return []
    if crash.kind == "early exit" and not crash.message.startswith(SERVICE):
        return [PASS_ENV_HINT, 'if it has no prompt, give it `kind = "command"` there']
    return [PASS_ENV_HINT]


class _Address(NamedTuple):
    label: str
    slug: str
    url: str


class RunReport:
    """Prints the report of `xceweb run`.

    A run is shown as soon as it ends, and added once it has been kept. Only what `close` prints is held on to.
    """

    def __init__(self, console: Console, build: str, *, expect_fail: bool, as_json: bool, junit: Path | None) -> None:
        self.console = console
        self.build = build
        self.expect_fail = expect_fail
        self.as_json = as_json
        self.junit = junit
        self.succeeded = True
        self._started = time.monotonic()
        self._totals: Counter[str] = Counter()
        self._crashes: list[tuple[Crash, str]] = []
        self._json: list[str] = []
        self._suites: list[Element] = []
        self._addresses: list[_Address] = []

    def show(self, finished: Finished) -> None:
        if not self.as_json:
            self._say(finished)

    def add(self, finished: Finished) -> None:
        result = finished.result
        self.succeeded &= result.succeeds(self.expect_fail)
        self._totals[finished.label] += 1
        self._crashes += [(crash, finished.slug) for crash in result.crashes]
        if self.junit:
            self._suites.append(junit_suite(result, finished.slug, self.build, self.expect_fail))
        if self.as_json:
            self._json.append(json.dumps(self._as_json(finished)))
        if finished.url:
            label = "flaky" if finished.is_flaky else finished.label
            self._addresses.append(_Address(label, finished.slug, finished.url))

    def close(self, build_url: str = "") -> None:
        if self.as_json:
            self._say_json(build_url)
        else:
            self.say_crashes()
            self._say_addresses(build_url)
            self._say_totals()
        if self.junit:
            try:
                self.junit.parent.mkdir(parents=True, exist_ok=True)
                self.junit.write_bytes(junit_document(self._suites))
            except OSError as error:
                raise InputError(f"cannot be written: {error.strerror}", source=str(self.junit)) from None

    def _say(self, finished: Finished) -> None:
        result, say = finished.result, self.console.say
        remark = "; ".join(self._remarks_on(finished))
        if remark:
            remark = f"  ({remark})"
        say((f"{finished.label:<13}", _STYLES[finished.label]), (finished.slug, "bold"), (remark, "dim"))

        failed = [check for check in result.checks if check.verdict is Verdict.FAILED]
        for check in failed[:_MOST_CHECKS]:
            self._say_failure(check)
            if {row.rule for row in check.rows if row.counts} & {"exit", "stderr"} == {"exit"}:
                self._quote(finished.complaints.get(check.step, []))
        if len(failed) > _MOST_CHECKS:
            say(f"{_INDENT}and {len(failed) - _MOST_CHECKS:,} more")
        if not failed and result.verdict is not Verdict.PASSED:
            say(_INDENT + result.summary)
        if finished.last_lines is not None:
            self._quote(finished.last_lines)
            for hint in _hints_on_starting(result.crash):
                say(_INDENT + hint)
        elif result.crash and not result.crash.frames:
            self._quote(result.crash.report[-_MOST_ROWS:])

    def _quote(self, lines: list[str]) -> None:
        for line in lines:
            self.console.say((f"{_INDENT}  {line}", "dim"))

    def _remarks_on(self, finished: Finished) -> list[str]:
        result = finished.result
        remarks = []
        if finished.label != Verdict.PASSED:
            remarks += [f"{bug}: {verdict}" for bug, verdict in result.bugs.items()]
        if result.plays > 1 and (result.is_flaky or not finished.was_retried):
            verb, count = ("failed", result.failed_plays) if result.failed_plays else ("passed", result.plays)
            remarks.append(f"{verb} {count:,} of {result.plays:,}")
        if result.crash_test:
            remarks.append("a crash test")
        if finished.updated:
            remarks.append(f"updated step {listing(map(str, finished.updated))}")
        if self.expect_fail:
            remarks.append("as expected" if result.shows_a_failure else "but it was expected to fail")
        if any(check.known_open and check.passed for check in result.checks) and not result.known_open:
            remarks.append("it has started to pass, so known_open can go")
        return remarks

    def _say_failure(self, check: CheckResult) -> None:
        rows = [row for row in check.rows if row.counts]
        if not rows:
            self.console.say(_INDENT + check.summary)
            return
        self.console.say(f"{_INDENT}{check.label}: {check.summary}")
        for row in rows[:_MOST_ROWS]:
            self._say_row(row)
        if check.differences > _MOST_ROWS and len(rows) > _MOST_ROWS:
            self.console.say((f"{_INDENT}  and {check.differences - _MOST_ROWS:,} more lines", "dim"))

    def _say_row(self, row: Row) -> None:
        if row.expected and row.observed:
            expected, observed = mark_words(row.expected, row.observed)
            self._say_side("-", expected, "red")
            self._say_side("+", observed, "green")
        elif row.expected:
            self._say_side("-", [Span(row.expected)], "red")
        elif row.observed:
            self._say_side("+", [Span(row.observed)], "green")

    def _say_side(self, sign: str, spans: list[Span], colour: str) -> None:
        """Print one side of a difference. A span may hold line breaks, and each line gets the sign."""
        lines: list[list[Piece]] = [[]]
        for span in spans:
            style = f"reverse {colour}" if span.changed else colour
            first, *others = span.text.split("\n")
            lines[-1].append((first, style))
            lines += [[(text, style)] for text in others]
        for pieces in lines:
            self.console.say((f"{_INDENT}{sign} ", colour), *pieces)

    def say_crashes(self) -> None:
        """Print each crash once, however many scenarios met it."""
        for crash, slugs in by_crash(self._crashes):
            if crash.frames or len(slugs) > 1:
                named = f" ({', '.join(crash.bugs)})" if crash.bugs else ""
                self.console.say()
                self.console.say((f"Crash{named} in {listing(slugs)}:", "bold red"))
                for line in crash_lines(crash):
                    self.console.say(_INDENT + line)
                if crash.signature:
                    self.console.say((f"{_INDENT}signature: {crash.signature}", "dim"))

    def _say_addresses(self, build_url: str) -> None:
        """Print where to review the runs and the build.

        A few runs that pass were probably made to be signed off. Many would bury the failures.
        """
        if not build_url:
            return
        shown = self._addresses
        if len(shown) > _MOST_PASSING_ADDRESSES:
            shown = [address for address in shown if address.label not in (Verdict.PASSED, "known open")]
        self.console.say()
        for label, slug, url in shown:
            self.console.say(f"Review {slug} ({label}): ", (url, "dim"))
        self.console.say(f"Build {self.build}: ", (build_url, "dim"))

    def _say_totals(self) -> None:
        counts = ", ".join(f"{self._totals[label]:,} {label}" for label in _STYLES if self._totals[label])
        counts = counts or "No scenario falls to this shard"
        build = f" on build {self.build}" if self.build else ""
        seconds = time.monotonic() - self._started
        self.console.say()
        self.console.say((counts, "bold green" if self.succeeded else "bold red"), f"{build} in {seconds:.1f} s")

    def _as_json(self, finished: Finished) -> dict[str, object]:
        result = finished.result
        return {
            "slug": finished.slug,
            "verdict": result.verdict,
            "summary": result.summary,
            "succeeded": result.succeeds(self.expect_fail),
            "known_open": result.known_open,
            "crash_test": result.crash_test,
            "bugs": result.bugs,
            "file": finished.path and str(finished.path),
            "url": finished.url or None,
            "flaky": finished.is_flaky or result.is_flaky,
            "plays": result.plays,
            "failed_plays": result.failed_plays,
            "updated": finished.updated,
            "steps": [{"number": each.number, "run": each.command, "status": each.status} for each in result.steps],
            "problems": [check.model_dump(mode="json") for check in result.checks if not check.passed],
            "crash": result.crash and result.crash.model_dump(mode="json"),
        }

    def _say_json(self, build_url: str) -> None:
        crashes = [
            {"kind": crash.kind, "signature": crash.signature, "bugs": crash.bugs, "scenarios": slugs}
            for crash, slugs in by_crash(self._crashes)
        ]
        build = {"build": self.build or None, "url": build_url or None}
        head = json.dumps({"passed": self.succeeded, **build, "crashes": crashes})
        # The scenarios are JSON already, so they are put in before the closing brace, one a line.
        scenarios = ",\n".join(self._json)
        self.console.out.write(head.removesuffix("}") + f', "scenarios": [\n{scenarios}\n]}}\n')
