"""Running scenarios: uv run --with prysk python -m tests.benchmarks.running [suite] [start] [scale]

Times are of whole processes, start-up included, taken by turns; the best of each is shown. `start` needs the
project's git history.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.programs import repl
from tests.support.site import ROOT

RELEASE = "9f1b32f"
SCENARIOS, STEPS, MEGABYTES = 500, 20, 300
XCEWEB = [sys.executable, "-m", "xceweb"]


def conversation(number):
    """Commands and their outputs. No two scenarios are the same, so that no cache flatters the result."""
    for step in range(1, STEPS // 2 + 1):
        lines = [f"worker n{number}:", f"  job {step} is running", f"  slots used={number + step}"]
        yield f"say {'|'.join(lines)}", lines
        yield "count", [f"count={step}"]


def write_suite(folder, count):
    folder.mkdir()
    for number in range(count):
        text = f"format: 2\nslug: s{number}\nsteps:\n"
        for command, lines in conversation(number):
            text += f"  - run: '{command}'\n    expect: |\n" + "".join(f"      {line}\n" for line in lines)
        (folder / f"s{number}.yaml").write_text(text)
    return [*XCEWEB, "run", folder, "--exec", repl()]


def write_prysk_suite(folder, count):
    folder.mkdir()
    for number in range(count):
        commands, outputs = zip(*conversation(number), strict=True)
        lines = [f"$ {repl()} <<'END'", *(f"> {command}" for command in commands), "> END", "a test's REPL"]
        for first, *others in outputs:
            lines += [f"(sim) {first}", *others]
        (folder / f"s{number}.t").write_text("".join(f"  {line}\n" for line in [*lines, "(sim)  (no-eol)"]))
    return [os.environ.get("PRYSK_BIN", "prysk"), folder]


def megabytes_of(process):
    """With all its descendants. A page that they share counts once."""
    total = 0
    with suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total / 2**20


def measure(command, folder, *, watch_memory=False):
    """Seconds, seconds of processor time, and peak megabytes. The command must succeed."""
    started, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    while watch_memory and process.poll() is None:
        peak = max(peak, megabytes_of(process))
        time.sleep(0.1)
    _, status = (0, process.returncode) if watch_memory else os.waitpid(process.pid, 0)
    assert status == 0, command
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, used, peak


def by_turns(rounds, **calls):
    taken = {name: [] for name in calls}
    for _ in range(rounds):
        for name, (command, folder) in calls.items():
            taken[name].append(measure(command, folder))
    for name, figures in taken.items():
        print(f"  {name}: {min(figures)[0]:.2f} s, with {min(each[1] for each in figures):.2f} s of processor time")
    return [min(figures)[0] for figures in taken.values()]


def suite(folder):
    print(f"{SCENARIOS} scenarios of {STEPS} steps")
    ours, theirs = write_suite(folder / "ours", SCENARIOS), write_prysk_suite(folder / "theirs", SCENARIOS)
    xceweb, prysk = by_turns(int(os.environ.get("ROUNDS", 3)), xceweb=(ours, folder), prysk=(theirs, folder))
    print(f"  {prysk / xceweb:.2f} times as fast as prysk (target 1, aim 2)")
    return xceweb <= prysk


def start(folder):
    print("One small scenario")
    release = folder / "release"
    release.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x"], cwd=release, input=archive, check=True)
    compileall.compile_dir(release, quiet=1)
    # `python -m` looks in the current folder first, so there it runs the release.
    scenario, capture = release / "scenarios/fixtures/bug-1800.yaml", folder / "capture.txt"
    shown = subprocess.run([*XCEWEB, "show", scenario, "info worker all"], cwd=release, check=True, capture_output=True)
    capture.write_bytes(b"(sim) info worker all\n" + shown.stdout + b"(sim) ")
    verify = [*XCEWEB, "verify", scenario, capture, "--build", "b1"]
    run, old = by_turns(7, run=(write_suite(folder / "one", 1), folder), verify=(verify, release))
    print(f"  {run / old:.2f} of the time of 1.0.0's verify (target 0.5)")
    return run <= old / 2


def scale(folder):
    print("Ten times the scenarios")
    seconds = []
    for count in (SCENARIOS, 10 * SCENARIOS):
        taken, used, peak = measure(write_suite(folder / str(count), count), folder, watch_memory=True)
        print(f"  {count:,}: {taken:.2f} s, with {used:.2f} s of processor time, in {peak:.0f} MB (target {MEGABYTES})")
        seconds.append(taken)
    print(f"  {seconds[1] / seconds[0]:.1f} times as long (target 10)")
    return seconds[1] <= 10 * seconds[0] and peak < MEGABYTES


def main(names):
    for package in ("scenarios", "xceweb"):  # As an installation has them.
        compileall.compile_dir(ROOT / package, quiet=1)
    parts = {part.__name__: part for part in (suite, start, scale)}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XCEWEB_DATA_DIR"] = f"{folder}/data"
        os.environ.pop("XCEWEB_DATABASE_URL", None)
        met = [parts[name](Path(folder)) for name in names or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
