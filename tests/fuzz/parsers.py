"""Fuzz the parsers that we wrote: uv run --with atheris python -m tests.fuzz.parsers TARGET -max_total_time=60

A parser may refuse its input with a UserError. Anything else is a finding, which becomes a test beside that parser's.
With no TARGET, the targets are listed. Other arguments are libFuzzer's, such as the file of a finding to try again.
"""

import json
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["scenarios"]):
    from scenarios.errors import UserError
    from scenarios.readers.capture.steps import as_expect
    from scenarios.readers.crashes import find_crash
    from scenarios.readers.formats import read_inputs
    from scenarios.readers.rules import Rules
    from scenarios.readers.scenario_edits import with_updated_steps
    from scenarios.readers.scenario_file import read_scenario
    from scenarios.readers.scenario_json import cluster_as_json
    from scenarios.readers.scenario_writer import write_scenario
    from scenarios.readers.terminal import shown_paste
    from scenarios.records.buglog import read_buglog
    from scenarios.records.markdown import read_markdown
    from scenarios.runner.output import Output
    from scenarios.runner.project import read_project
    from scenarios.text import decode
    from scenarios.verification.judge import diagnose, judge

FIXTURES = Path(__file__).resolve().parents[2] / "scenarios/fixtures"
SCRATCH = tempfile.TemporaryDirectory(prefix="xceweb-fuzz-")
STEPS = """format: 2
slug: fuzz
bugs: [bug-1800]
resources: [{name: mem, valtype: numeric, flags: [CONSUMABLE]}]
workers: [{name: n1, values: {mem: {value: 2 GB, used: 0}}}]
ignore: ['^\\[log']
steps:
  - submit 1
  - {run: kill 1, prompt: "(y or n) ", expect: &sure "Sure?"}
  - {run: y, contains: [killed], lacks: [error], masks: ['\\d+'], timeout: 2}
  - run: info worker n1
    match: values
    expect: |  # by eye
      worker n1:
        ...
checks: [{command: info resource all}]
"""
CAPTURE = """(sim) submit 1
(sim) kill 1
Sure? (y or n) y
killed 1
[log] tick
(sim) info worker n1
worker n1:
  resource mem: value=2048.00 (2.00 GB) used=0.00
(sim) info resource all
resource mem:
  valtype: numeric
  flags: CONSUMABLE
(sim) """
CRASHES = [
    "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x0\n    #0 0x55 in take sim.c:4\nSUMMARY: x\n",
    "sim.c:4:2: runtime error: signed integer overflow: 1 + 2\n    #0 0x55 in take sim.c:4\n",
    "sim: sim.c:7: take: Assertion `n' failed.\nAborted (core dumped)\n",
    "panic: lost\n\ngoroutine 1 [running]:\nmain.main()\n\t/m.go:8 +0x2a\n",
    "Program received signal SIGSEGV, Segmentation fault.\n#0  take () at sim.c:4\n",
]
NODES = [
    "NodeName=n1 CPUAlloc=1 CPUTot=4 CPULoad=0.5\n   AvailableFeatures=a,b\n   Gres=gpu:a100:2(S:0-1)\n"
    "   RealMemory=1000 AllocMem=0 TmpDisk=0 State=IDLE\n   AllocTRES=cpu=1,gres/gpu=1\n",
    "LicenseName=matlab\n    Total=10 Used=1 Free=9 Remote=no\n",
    '{"nodes": [{"name": "n1", "cpus": 4, "real_memory": 1000, "gres": "gpu:2", "cpu_load": {"set": true, "number": 5},'
    ' "features": ["a"], "state": ["IDLE"]}]}',
]
DOCUMENT = read_scenario(STEPS)


def scenario_files(text):
    document = read_scenario(text)
    json.loads(cluster_as_json(document))
    try:
        assert read_scenario(write_scenario(document)) == document
    except UserError as error:
        raise AssertionError("what was written cannot be read") from error


def edits(text):
    text, _, printed = text.partition("\n=====\n")
    steps = read_scenario(text).steps
    expect = as_expect(printed.split("\n"))
    updated = {n: replace(step, expect=expect) for n, step in enumerate(steps) if step.expect is not None}
    try:
        with_updated_steps(text, updated)
    except UserError:
        assert "*" in text or "<<" in text, "only an alias or a merge is a reason to refuse"


def captures(text):
    judge(DOCUMENT, text).model_dump_json()
    diagnose(text).model_dump_json()
    imports(text)


def crash_reports(text):
    if report := find_crash(text.split("\n")):
        assert bool(report.signature) == bool(report.frames)


def terminal_text(text):
    shown_paste(text)
    output = Output("step", Rules(ignore=(r"^\[log",)), ["(y or n) "], is_echoed=True)
    output.data += text.encode()
    assert not any("\n" in line for line in output.exchange(output.end()).lines)


def project_files(text):
    path = Path(SCRATCH.name, "xceweb.toml")
    path.write_bytes(text.encode())
    read_project(path).launch()


def imports(text):
    list(read_inputs([("input.txt", text.encode())]))


def bug_records(text):
    with suppress(UserError):
        read_markdown(text, "bug-1.md")
    read_buglog(text)


def fixtures(pattern):
    return [path.read_text("utf-8") for path in sorted(FIXTURES.glob(pattern))]


TARGETS = {
    "scenarios": (scenario_files, [STEPS, *fixtures("*.yaml")]),
    "edits": (edits, [STEPS + "=====\n  new\n\tline"]),
    "captures": (captures, [CAPTURE, *(CAPTURE + crash for crash in CRASHES)]),
    "crashes": (crash_reports, CRASHES),
    "terminal": (terminal_text, ["\x1b[31ma日\x1b[0m\x08\x1b[2D\x1b[1@\r\x1b[K\x1b]0;t\x07\n(sim) [log] a\n"]),
    "toml": (project_files, ["exec = \"sim 'a b'\"\nprompt = '> '\ntimeout = 1.5\nmasks = ['\\d{2}']\nbugs = 'b'\n"]),
    "slurm": (imports, NODES),
    "records": (bug_records, [*fixtures("bugs/*.md"), '[{"id": "bug-1", "title": "Leak", "date": "2026-01-02"}]']),
}


def main(program, name=None, *options):
    if name not in TARGETS:
        sys.exit(f"Name one of: {', '.join(TARGETS)}")
    parse, seeds = TARGETS[name]
    corpus = Path(SCRATCH.name, "corpus")
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_text(seed, "utf-8")

    def try_one(data):
        with suppress(UserError):
            parse(decode(data, "the input"))

    tries_a_file = any(not option.startswith("-") for option in options)
    atheris.Setup([program, "-timeout=20", *options, *([] if tries_a_file else [str(corpus)])], try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv)
