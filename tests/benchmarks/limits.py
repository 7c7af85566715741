"""Input past each limit, under a 1 GB memory cap: python -m tests.benchmarks.limits"""

import resource
import tempfile

from tests.benchmarks.timing import timed_command
from tests.support.site import Site

MB = 1024**2
STRINGS = "slug: s\nresources:\n" + "".join(f"  - {{name: r{n}, valtype: string}}\n" for n in range(1000))
ONE_WORKER = ", ".join(f"r{n}: x" for n in range(1000))
CAPTURED = "".join(f"resource r{n}: value=x\n" for n in range(1000))
BOMB = "a0: &a0 xxxxxxxx\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12))

# What is too much, the command that is given it, and the input.
CASES = [
    ("scenario of 65 MB", "import_scenario", "x.yaml", lambda: "slug: s\n#" + "x" * 65 * MB),
    ("capture of 65 MB", "diagnose", "x.txt", lambda: "x" * 65 * MB),
    ("bug log of 65 MB", "import_bugs", "x.json", lambda: "[" + " " * 65 * MB + "]"),
    ("record of 3 MB", "import_bugs", "bug-1.md", lambda: "# bug-1: x\n" + "x" * 3 * MB),
    ("scenario nested 30 million deep", "import_scenario", "x.yaml", lambda: "slug: s\ntitle: " + "[" * 30 * MB),
    ("Slurm JSON nested 3 million deep", "import_scenario", "x.json", lambda: '{"nodes": ' + "[" * 3 * MB),
    ("bug log nested 30 million deep", "import_bugs", "x.json", lambda: "[" * 30 * MB),
    ("record nested a million deep", "import_bugs", "bug-1.md", lambda: "---\nid: bug-1\na: " + "[" * MB + "\n---\n"),
    ("scenario with an alias bomb", "import_scenario", "x.yaml", lambda: f"slug: s\n{BOMB}"),
    ("record with an alias bomb", "import_bugs", "bug-1.md", lambda: f"---\nid: bug-1\n{BOMB}---\n"),
    (
        "a million definitions",
        "import_scenario",
        "x.yaml",
        lambda: "slug: s\nresources:\n" + "".join(f"- {{name: r{n}, valtype: string}}\n" for n in range(10**6)),
    ),
    (
        "a million workers",
        "import_scenario",
        "x.yaml",
        lambda: "slug: s\nworkers:\n" + "".join(f"- name: w{n}\n" for n in range(10**6)),
    ),
    (
        "a million Slurm nodes",
        "import_scenario",
        "x.txt",
        lambda: "".join(f"NodeName=n{n} CPUTot=1\n" for n in range(10**6)),
    ),
    (
        "a million captured workers",
        "diagnose",
        "x.txt",
        lambda: "".join(f"worker w{n}:\nresource a: value=x\n" for n in range(10**6)),
    ),
    (
        "6 million values",
        "import_scenario",
        "x.yaml",
        lambda: f"{STRINGS}workers:\n" + "".join(f"- {{name: w{n}, values: {{{ONE_WORKER}}}}}\n" for n in range(6000)),
    ),
    (
        "2.5 million captured values",
        "diagnose",
        "x.txt",
        lambda: "".join(f"worker w{n}:\n{CAPTURED}" for n in range(2500)),
    ),
]


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MB, 1024 * MB))


def main():
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site:
        site.ok("init", "--empty")
        for label, command, name, make in CASES:
            (file := site.folder / name).write_text(make())
            site.log.write_text("")
            seconds, megabytes = timed_command(site, command, file, expect=(1, 2), preexec_fn=cap_memory)
            said = site.log.read_text()
            assert "limit" in said and "Traceback" not in said, said[-1000:]
            print(f"{label}: refused in {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
