"""All that a run's programs and their checking tools reported, from a paste or from a transcript."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from scenarios.readers.crashes import TOOL_FAILURE, CrashReport, find_reports, report_length
from scenarios.readers.transcript import Channel, Transcript

_LINES_QUOTED = 60
_MOST_CRASHES = 50


class QuotedReport(NamedTuple):
    """A report, and its first lines as they were printed."""

    report: CrashReport
    lines: Sequence[str]


class Reports(NamedTuple):
    """The reports that an output holds.

    `crashes` are distinct, and in their order. Where there is none, a checking tool may have given up.
    """

    crashes: Sequence[QuotedReport] = ()
    tool_failure: CrashReport | None = None

    @property
    def first(self) -> CrashReport | None:
        """Return the report after which no output can be trusted."""
        return self.crashes[0].report if self.crashes else self.tool_failure


def reports_in_paste(lines: Sequence[str], prompt: str, bad_ending: CrashReport | None = None) -> Reports:
    """Read a paste's reports."""
    found = [*_pasted_reports(lines, prompt), *filter(None, [bad_ending])]
    return _sorted_out(_quoted(report, lines) for report in found)


def crash_line_numbers(lines: Sequence[str], prompt: str) -> Iterator[int]:
    """Yield the number of each line of a paste that is part of a crash's report, which never goes past a prompt."""
    starts = sorted({each.position for each in _pasted_reports(lines, prompt) if each.kind != TOOL_FAILURE})
    for start, end in pairwise([*starts, len(lines)]):
        rest = takewhile(lambda line: not line.startswith(prompt.strip()), lines[start + 1 : end])
        yield from range(start + 1, start + 1 + report_length(chain([lines[start]], rest)))


def _pasted_reports(lines: Sequence[str], prompt: str) -> Iterator[CrashReport]:
    """Find a paste's reports. One starts on a prompt's line if the program dies there, or reads a pipe."""
    mark = prompt.strip()
    prompts = re.compile(rf"^(?:{re.escape(mark)} ?)+")
    return find_reports([prompts.sub("", line) if line.startswith(mark) else line for line in lines])


def reports_in_transcript(transcript: Transcript) -> Reports:
    """Read each stream by itself, since a service's report may go on during the next step."""
    streams: dict[tuple[Channel | None, str], tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
    position = 0
    for exchange in transcript.exchanges:
        for channel, source, text in [(None, exchange.program, exchange.lines), *exchange.asides]:
            positions, lines = streams[channel, source]
            positions += range(position, position + len(text))
            lines += text
            position += len(text)
        position += 1  # The next command's line.
    return _sorted_out(
        _quoted(report, lines)._replace(report=report._replace(position=positions[report.position]))
        for positions, lines in streams.values()
        for report in find_reports(lines, from_shell=False)
    )


def _quoted(report: CrashReport, lines: Sequence[str]) -> QuotedReport:
    return QuotedReport(report, lines[report.position : report.position + _LINES_QUOTED])


def _sorted_out(found: Iterable[QuotedReport]) -> Reports:
    crashes: dict[str, QuotedReport] = {}
    tool_failure = None
    for quoted in sorted(found, key=lambda each: each.report.position):
        report = quoted.report
        # A signal or an exit code that follows a report is only how that report ended the program.
        is_a_consequence = bool(crashes or tool_failure) and report.kind.startswith(("SIG", "ABRT", "exit code"))
        if report.kind == TOOL_FAILURE:
            tool_failure = tool_failure or report
        elif not is_a_consequence and len(crashes) < _MOST_CRASHES:
            crashes.setdefault(report.signature or report.message, quoted)
    return Reports(list(crashes.values()), None if crashes else tool_failure)
