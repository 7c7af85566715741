"""Running unit tests, and reading their reports together with what lies beside them and says more."""

import glob
import os
import subprocess
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scenarios.errors import InputError
from scenarios.readers.redaction import secret_values
from scenarios.readers.unit_cases import Case, State, paragraphs
from scenarios.readers.unit_reports import Report, read_reports
from scenarios.readers.unit_reports.ctest import LIST_COMMAND, CtestRun, build_folder_in
from scenarios.readers.unit_reports.reports import is_meson_log, other_meson_log
from scenarios.runner.building import OnLine, Outcome, Shell, run_shell
from scenarios.runner.project import Project
from scenarios.text import MAX_FILE_BYTES, read_file

_SECONDS_TO_LIST = 120
# ctest ends its log just as it writes its report. A log from any other time is another run's.
_SECONDS_BETWEEN_LOG_AND_REPORT = 10
# The name of the error that stands for whatever went wrong outside of any one test.
TEST_COMMAND = "the test command"


class UnitTestRun(NamedTuple):
    """The results of running the unit tests. `reports` are the files that the command wrote."""

    cases: list[Case]
    reports: list[Path]


def run_unit_tests(project: Project, on_line: OnLine | None = None, shell: Shell = run_shell) -> UnitTestRun:
    """Run the project's `[tests]`. Trouble that no test answers for, such as a missing report, is one more error."""
    assert project.tests
    patterns = project.tests.results
    earlier = {report for pattern in patterns for report in _reports(project.folder, pattern)}
    outcome = shell(project.tests.command, project, on_line)
    written = {pattern: _reports(project.folder, pattern) - earlier for pattern in patterns}
    paths = sorted({report.path for reports in written.values() for report in reports})
    cases, trouble = [], ""
    try:
        if paths:
            cases = read_report_files(paths, outcome.log)
    except InputError as error:
        trouble = f"its report cannot be read: {error}"
    if missing := [pattern for pattern, reports in written.items() if not reports]:
        trouble = f"it wrote no new report at {missing[0]}"
    if trouble := trouble or _unexplained(outcome, cases):
        text = paragraphs(f"{project.tests.command} ({outcome.ending}): {trouble}", outcome.tail(40))
        cases.append(Case("", TEST_COMMAND, State.ERROR, text))
    return UnitTestRun(cases, paths)


class _ReportFile(NamedTuple):
    path: Path
    changed: int


def _reports(folder: Path, pattern: str) -> set[_ReportFile]:
    paths = (folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return {_ReportFile(path, path.stat().st_ctime_ns) for path in paths if path.is_file()}


def _unexplained(outcome: Outcome, cases: Sequence[Case]) -> str:
    if outcome.code is None:
        return "it was stopped, so tests may be missing"
    if not outcome.succeeded and not any(case.state.is_failure for case in cases):
        return "it failed, though its report shows no failure"
    return ""


def read_report_files(paths: Sequence[Path], printed: str = "") -> list[Case]:
    """Read the reports at `paths`. `printed` is the output of the command that wrote them, if it is known."""
    contents = {path: read_file(path) for path in paths}
    for path in paths:
        name = other_meson_log(path.name)
        if name and (other := path.with_name(name)).is_file() and other not in contents:
            data = read_file(other)
            if is_meson_log(data) or is_meson_log(contents[path]):
                contents[other] = data
    reports = [Report(str(path), data, partial(_ask_ctest, path, printed)) for path, data in contents.items()]
    return read_reports(reports, secret_values(os.environ))


def _ask_ctest(report: Path, printed: str) -> CtestRun:
    """Find the rest of a run of ctest's, whose report lies in its build folder unless it was told otherwise."""
    folders = [*map(Path, build_folder_in(printed)), *report.absolute().parents, Path.cwd()]
    folder = next((each for each in folders if (each / "CTestTestfile.cmake").is_file()), None)
    if folder is None:
        return CtestRun(printed=printed)
    return CtestRun(_ctest_listings(folder), _ctest_logs(folder, report), printed)


def _ctest_logs(folder: Path, report: Path) -> list[bytes]:
    """Read the log of the run that wrote `report`, unless it is gone. Under `ctest -T Test`, its name has a date."""
    logs, written = (folder / "Testing" / "Temporary").glob("LastTest*.log"), report.stat().st_mtime
    own = [log for log in logs if abs(log.stat().st_mtime - written) <= _SECONDS_BETWEEN_LOG_AND_REPORT]
    # A log past the limit is read as far as that, which is enough unless a passed test's output lies beyond.
    return [_start_of(log) for log in own]


def _start_of(log: Path) -> bytes:
    with log.open("rb") as stream:
        return stream.read(MAX_FILE_BYTES)


def _ctest_listings(folder: Path) -> list[bytes]:
    """Ask ctest for its tests' properties. There is no answer on a machine that has the folder but not ctest."""
    try:
        # Even to list its tests, ctest empties the LastTest.log of the folder in which it runs.
        with tempfile.TemporaryDirectory(prefix="xceweb-ctest-") as spare:
            Path(spare, "build").symlink_to(folder.absolute())
            Path(spare, "CTestTestfile.cmake").write_text("subdirs(build)\n")
            command = LIST_COMMAND.split()
            done = subprocess.run(command, cwd=spare, capture_output=True, timeout=_SECONDS_TO_LIST, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return [done.stdout]
