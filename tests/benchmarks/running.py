"""Running scenarios: uv run --with prysk python -m tests.benchmarks.running [suite] [commands] [daemon] [start] [scale]

Times are of whole processes, start-up included, taken by turns; the best of each is shown. `start` needs the
project's git history.
"""

import compileall
import os
import pty
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from scenarios.runner.ports import reserve_port
from tests.support.programs import compiled, installed, repl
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
    print(f"  {prysk / xceweb:.2f} times as fast as prysk (target 1.5, aim 2)")
    return 1.5 * xceweb <= prysk


def write_command_suites(folder, count):
    """The same five commands a scenario, for xceweb and for prysk."""
    program = installed("expr")
    for name in ("commands", "prysk"):
        (folder / name).mkdir()
    (folder / "commands/xceweb.toml").write_text(f'[programs.expr]\nexec = "{program}"\nkind = "command"\n')
    for number in range(count):
        sums = {f"{number} + {step}": number + step for step in range(1, 6)}
        steps = "".join(f"  - run: {words}\n    expect: {total}\n" for words, total in sums.items())
        (folder / f"commands/s{number}.yaml").write_text(f"format: 3\nslug: s{number}\nprogram: expr\nsteps:\n{steps}")
        lines = "".join(f"  $ {program} {words}\n  {total}\n" for words, total in sums.items())
        (folder / f"prysk/s{number}.t").write_text(lines)
    return ([*XCEWEB, "run", "."], folder / "commands"), ([os.environ.get("PRYSK_BIN", "prysk"), "prysk"], folder)


def commands(folder):
    print(f"{SCENARIOS} scenarios of five commands")
    ours, theirs = write_command_suites(folder, SCENARIOS)
    xceweb, prysk = by_turns(int(os.environ.get("ROUNDS", 3)), xceweb=ours, prysk=theirs)
    print(f"  {prysk / xceweb:.2f} times as fast as prysk (target 1)")
    return xceweb <= prysk


def start_and_stop(keeper):
    """Seconds for the daemon alone: from its start, through its `listening` line, to its end."""
    ours, theirs = pty.openpty()
    with ExitStack() as held, os.fdopen(ours, "rb") as lines, os.fdopen(theirs, "wb") as terminal:
        port = reserve_port(held)
        started = time.perf_counter()
        with subprocess.Popen([keeper, "serve", str(port)], stdout=terminal) as process:
            next(line for line in lines if line.startswith(b"listening"))
            process.terminate()
        return time.perf_counter() - started


def daemon(folder):
    count, keeper, place = 200, compiled("keeper"), folder / "daemon"
    print(f"{count} scenarios of a daemon and a command, one at a time")
    place.mkdir()
    (place / "xceweb.toml").write_text(
        f'[programs.keeper]\nexec = "{keeper} serve {{port}}"\nkind = "service"\nready = "listening"\n'
        f'[programs.cli]\nexec = "{keeper} {{port}}"\nkind = "command"\n'
    )
    for number in range(count):
        step = f"{{run: put {number}, expect: ok, logs: [served put {number}]}}"
        text = f"format: 3\nslug: s{number}\nservices: [keeper]\nprogram: cli\nsteps: [{step}]\n"
        (place / f"s{number}.yaml").write_text(text)
    (whole,) = by_turns(3, xceweb=([*XCEWEB, "run", ".", "--jobs", "1"], place))
    alone = min(start_and_stop(keeper) for _ in range(count))
    more = 1000 * (whole / count - alone)
    print(f"  {more:.1f} ms a scenario more than the daemon's own {1000 * alone:.1f} ms (target 50)")
    return more < 50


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
    parts = {part.__name__: part for part in (suite, commands, daemon, start, scale)}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XCEWEB_DATA_DIR"] = f"{folder}/data"
        os.environ.pop("XCEWEB_DATABASE_URL", None)
        met = [parts[name](Path(folder)) for name in names or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
