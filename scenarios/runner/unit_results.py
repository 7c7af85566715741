"""Reading unit tests' reports from disk, together with what lies beside them and says more."""

import os
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from scenarios.readers.redaction import secret_values
from scenarios.readers.unit_cases import Case
from scenarios.readers.unit_reports import Report, read_reports
from scenarios.readers.unit_reports.ctest import build_folder_in, complete_ctest_report, is_from_ctest
from scenarios.readers.unit_reports.reports import is_meson_log, other_meson_log
from scenarios.text import read_file

_SECONDS_TO_LIST = 120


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


def _ask_ctest(path: Path, printed: str, root: Element) -> None:
    """Complete a report of ctest's, which lies in its build folder unless it was told to write it elsewhere."""
    if not is_from_ctest(root):
        return
    folders = [*map(Path, build_folder_in(printed)), *path.absolute().parents, Path.cwd()]
    folder = next((each for each in folders if (each / "CTestTestfile.cmake").is_file()), None)
    complete_ctest_report(root, _ctest_listing(folder) if folder else b"", printed)


def _ctest_listing(folder: Path) -> bytes:
    """Ask ctest for its tests' properties. The answer is empty on a machine that has the folder but not ctest."""
    command = ["ctest", "--show-only=json-v1"]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, timeout=_SECONDS_TO_LIST, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return b""
