"""The pages that people open when a build fails widely: `python -m tests.benchmarks.bad_day [--small]`."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from tests.benchmarks.timing import median_ms, timed_command
from tests.support.site import Site, signed_in

LINES = 20
# It answers each command with lines that are all wrong, and wrong in another way for each command.
PROGRAM = rf"""
#include <stdio.h>
#include <string.h>
int main(void) {{
    char line[200];
    while (printf("(sim) "), fflush(stdout), fgets(line, sizeof line, stdin) && strcmp(line, "quit\n")) {{
        line[strcspn(line, "\n")] = 0;
        for (int at = 0; at < {LINES}; at++) printf("%s: job %d state=lost slots=4\n", line, at);
    }}
}}
"""
# The command itself, which also notes the size of each answer to POST /suites.
COMMAND = """
import httpx
from xceweb.cli import main

def send(client, request, *, _send=httpx.Client.send, **options):
    response = _send(client, request, **options)
    if request.url.path.endswith("/suites"):
        with open("answers", "a") as sizes:
            print(len(response.content), file=sizes)
    return response

httpx.Client.send = send
main()
"""


def write_project(folder, name, scenarios, steps):
    """Write scenarios whose every step fails, and return their folder."""
    project = folder / name
    (project / "scenarios").mkdir(parents=True)
    subprocess.run(["cc", "-x", "c", "-o", project / "sim", "-"], input=PROGRAM, text=True, check=True)
    (project / "xceweb.toml").write_text('exec = "./sim"\nscenarios = "scenarios"\n')
    for number in range(scenarios):
        commands = [f"show {number}.{step}" for step in range(steps)]
        written = [
            {"run": command, "expect": "".join(f"{command}: job {at} state=done slots=4\n" for at in range(LINES))}
            for command in commands
        ]
        document = {"format": 2, "slug": f"{name}-{number}", "bugs": [f"bug-{name}-{number}"], "steps": written}
        (project / "scenarios" / f"{number}.yaml").write_text(yaml.dump(document, Dumper=yaml.CSafeDumper))
    return project


def peak_megabytes(server):
    """Find the largest peak among the server's processes."""
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in (server.pid, *children)]
    return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


def report(client, label, path):
    milliseconds = median_ms(lambda: client.get(path), times=3)
    print(f"| {label} | {milliseconds:,.0f} ms | {len(client.get(path).content) / 1024:,.0f} KB |", flush=True)


def measure(site, shrink):
    site.env["XCEWEB_TOKEN"] = site.account()
    url = site.serve()
    site.command = [sys.executable, "-c", COMMAND]
    client = signed_in(url)
    api = {"Authorization": f"Bearer {site.env['XCEWEB_TOKEN']}"}
    print("| Work | Time | Size |\n|---|---|---|")
    days = [("wide", 200 // shrink, 50), ("long", 1, 5000 // shrink), ("many", 2000 // shrink, 1)]
    for name, scenarios, steps in days:
        client.post("/api/v1/bugs", json={"id": f"bug-{name}-0", "title": name}, headers=api).raise_for_status()
        project = write_project(site.folder, name, scenarios, steps)
        seconds, _ = timed_command(site, "run", "--server", url, "--build", name, expect=(1,), cwd=project)
        label = f"{scenarios:,} scenarios of {steps:,} steps"
        print(f"| {label}: play three times, send and store | {seconds:.1f} s | |")
        sizes = [int(size) for size in (project / "answers").read_text().split()]
        print(f"| {label}: the largest of {len(sizes)} answers to POST /suites | | {max(sizes) / 1024:,.0f} KB |")
        run = client.get(f"/api/v1/runs?build={name}").json()["items"][0]["id"]
        build = client.get(f"/api/v1/builds/{name}").json()["url"]
        pages = {
            "build": build,
            "review": f"{build}review/",
            "gate": f"{build}gate/",
            "run": f"/runs/{run}/",
            "bug": f"/bugs/bug-{name}-0/",
        }
        for page, path in pages.items():
            report(client, f"{label}: {page}", path)
        print(f"| The server's peak so far | | {peak_megabytes(site.server):,.0f} MB |")

    count = 50_000 // shrink
    cases = (f'<testcase name="test_{number}"><failure>{number} != 0</failure></testcase>' for number in range(count))
    results = f"<testsuite>{''.join(cases)}</testsuite>"
    started = time.perf_counter()
    client.post("/api/v1/tests?build=units", content=results, headers=api).raise_for_status()
    print(f"| {count:,} failing unit tests: import | {time.perf_counter() - started:.1f} s | |")
    build = client.get("/api/v1/builds/units").json()["url"]
    for page in ("", "tests/", "gate/"):
        report(client, f"{count:,} failing unit tests: {page.strip('/') or 'build'}", f"{build}{page}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="a tenth of the work")
    shrink = 10 if parser.parse_args().small else 1
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site:
        measure(site, shrink)
