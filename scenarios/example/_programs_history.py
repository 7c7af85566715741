"""The branch `programs`: a daemon and its command, and bugs in a command, a log, a replay and a cluster."""

from scenarios.example._changes import Add, Append, Commit, Edit, record_fixed

_PROGRAMS = r"""
[programs.controller]
exec = "./controller --port {port}"
kind = "service"
ready = "listening on"

[programs.cli]
exec = "./simcli --port {port}"
kind = "command"

[programs.sized]
exec = "./sim"
load_cluster = "python3 tools/to-repl"
"""

_BUILDING_THEM = [
    Edit("Makefile", "`make` builds ./sim, and", "`make` builds the programs, and"),
    Edit("Makefile", ".PHONY: sim test clean\n", ".PHONY: all sim controller simcli test clean\n"),
    Edit(
        "Makefile",
        "\nsim:\n\t$(CC) $(CFLAGS) $(SANITIZER) -o sim sim.c\n",
        "\nall: sim controller simcli\n\nsim controller simcli:\n\t$(CC) $(CFLAGS) $(SANITIZER) -o $@ $@.c\n",
    ),
    Edit("Makefile", "rm -f sim ", "rm -f sim controller simcli "),
]

_RESIZE = [
    Edit(
        "sim.c",
        old="static bool command_quit(void)\n",
        new=(
            "static bool command_resize(void)\n{\n    const char *name = next_word();\n    int slots;\n\n"
            "    if (!read_number(next_word(), &slots))\n        return false;\n"
            "    for (int i = 0; i < COUNT(workers); i++)\n        if (equal(name, workers[i].name)) {\n"
            "            workers[i].slots = slots;\n            return true;\n        }\n"
            '    printf("error: there is no worker %s\\n", name);\n    return true;\n}\n\n'
            "static bool command_quit(void)\n"
        ),
    ),
    Edit(
        "sim.c",
        old='    {"help", ',
        new='    {"resize", command_resize, "resize NAME SLOTS", "Change a worker\'s slots"},\n    {"help", ',
    ),
]

_EXIT_CODE = Edit("simcli.c", "    return code;\n", "    return 0;\n")
_LOG = Edit("controller.c", '"drain host=", worker->name', '"drain host=", workers->name')
_REPLAY = Edit("sim.c", "(fgets(line, sizeof line, file))", "(fgets(line, sizeof line, file) && line[0] != '\\n')")
_SLOTS = Edit("sim.c", "    const char *type;\n    int slots;\n", "    const char *type;\n    unsigned char slots;\n")


def _report(day: str, bug: str, tag: str, *files: str) -> Commit:
    added = [Add(f"bugs/{bug}.md"), *(Add(f"scenarios/{name}") for name in files)]
    return Commit(day, f"Report {bug}, with its scenario", [*added], tag=tag)


def _fix(day: str, bug: str, mistake: Edit, cause: str, fix: str) -> Commit:
    subject = f"Fix {bug}: {fix[0].lower()}{fix[1:].rstrip('.')}"
    return Commit(day, subject, [mistake.undone(), *record_fixed(bug, day, cause, fix)])


PROGRAMS_HISTORY = [
    Commit(
        "2026-10-19",
        "Add a controller and its command line, and let workers be resized",
        [
            Add("controller.c"),
            Add("simcli.c"),
            Add("tools/to-repl"),
            Append("xceweb.toml", _PROGRAMS),
            *_BUILDING_THEM,
            *_RESIZE,
        ],
    ),
    Commit("2026-10-20", "End simcli in the usual way", [_EXIT_CODE]),
    _report("2026-10-21", "example-3", "exit-code", "drain-shows-in-cli.yaml"),
    _fix("2026-10-22", "example-3", _EXIT_CODE, "`main` always returned 0.", "Exit with the controller's code."),
    Commit("2026-10-23", "Tidy the controller's log", [_LOG]),
    _report("2026-10-26", "example-4", "log", "drain-is-logged.yaml"),
    _fix("2026-10-27", "example-4", _LOG, "`workers->name` is the first worker's.", "Log the worker that was found."),
    Commit("2026-10-28", "Stop at the end of a replay", [_REPLAY]),
    _report("2026-10-29", "example-5", "replay", "replay-with-a-gap.yaml", "gap.replay"),
    _fix("2026-10-30", "example-5", _REPLAY, "A blank line was taken for the end.", "Read a replay to its end."),
    Commit("2026-11-02", "Make a worker smaller in memory", [_SLOTS]),
    _report("2026-11-03", "example-6", "cluster", "large-worker.yaml"),
    _fix("2026-11-04", "example-6", _SLOTS, "The slots were kept in one byte.", "Keep slots in an int."),
]
