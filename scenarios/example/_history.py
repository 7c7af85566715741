"""The example's commits, oldest first. project/ holds each file as it is first added, when the simulator has no bug.

Each bug is brought in by one commit, reported with its scenario by a later one, and then fixed.
"""

from scenarios.example._changes import Add, Commit, Edit, record_fixed

_UNSCALED = Edit(
    "sim.c",
    old='    print_size("value", available);\n    print_size("used", worker->megabytes_used);\n',
    new="    print_consumable(available * MEGABYTE, worker->megabytes_used * MEGABYTE);\n",
)

_CRASH = Edit(
    "sim.c",
    old="    if (job->state == RUNNING)\n        release_resources(job);\n    job->state = KILLED;\n",
    new="    release_resources(job);\n    job->state = KILLED;\n",
)

# The line that frees the slots moves from release_resources, which kill_job also calls, to finish_job.
_LEAK = [
    Edit(
        "sim.c",
        old="    job->worker->slots_used -= job->slots;\n    job->worker->megabytes_used -=",
        new="    job->worker->megabytes_used -=",
    ),
    Edit(
        "sim.c",
        old="    job->state = DONE;\n",
        new="    job->worker->slots_used -= job->slots;\n    job->state = DONE;\n",
    ),
]

_TEST_OF_THE_CRASH = [
    Edit(
        "tests.c",
        old="static const struct test {\n",
        new=(
            "static void test_kill_pending_job(void)\n{\n"
            "    struct job *job = submit(1, 0);\n    kill_job(job);\n    EXPECT(job->state, KILLED);\n}\n\n"
            "static const struct test {\n"
        ),
    ),
    Edit(
        "tests.c",
        old="test_kill_releases_slots},\n",
        new='test_kill_releases_slots},\n    {"test_kill_pending_job", test_kill_pending_job},\n',
    ),
]


HISTORY = [
    Commit(
        "2026-10-01",
        "Add an example simulator",
        [
            Add(".gitignore"),
            Add("Makefile"),
            Add("README.md"),
            Add("sim.c"),
            Add("tests.c"),
            Add("xceweb.toml"),
            Add("bugs/.gitkeep"),
            Add("scenarios/job-runs-to-its-end.yaml"),
        ],
        tag="v0.1",
    ),
    Commit("2026-10-02", "Print every consumable in the same way", [_UNSCALED]),
    Commit("2026-10-05", "Add a scenario for bug-1800", [Add("scenarios/sizes-are-scaled.yaml")], tag="unscaled"),
    Commit("2026-10-06", "Fix bug-1800: print mem as a size", [_UNSCALED.undone()], tag="v0.2"),
    Commit("2026-10-07", "Drop a check from kill_job, since ended jobs never get there", [_CRASH]),
    Commit(
        "2026-10-08",
        "Report example-1, with its scenario and a unit test",
        [
            Add("bugs/example-1.md"),
            Add("scenarios/kill-a-pending-job.yaml"),
            Add("scenarios/busy.replay"),
            *_TEST_OF_THE_CRASH,
        ],
        tag="crash",
    ),
    Commit(
        "2026-10-09",
        "Fix example-1: a pending job has nothing to release",
        [
            _CRASH.undone(),
            *record_fixed(
                "example-1",
                "2026-10-09",
                cause="`kill_job` released the resources of every job, and a pending job's worker is NULL.",
                fix="Only a running job's resources are released.",
            ),
        ],
        tag="v0.3",
    ),
    Commit("2026-10-12", "Free a job's slots where it finishes", [*_LEAK]),
    Commit("2026-10-13", "Make room for 5,000 jobs", [Edit("sim.c", "MAX_JOBS 1000", "MAX_JOBS 5000")]),
    Commit(
        "2026-10-14",
        "Report example-2, with its scenario",
        [Add("bugs/example-2.md"), Add("scenarios/leak-on-kill.yaml")],
        tag="leak",
    ),
    Commit(
        "2026-10-15",
        "Fix example-2: free the slots of a killed job too",
        [
            *(edit.undone() for edit in reversed(_LEAK)),
            *record_fixed(
                "example-2",
                "2026-10-15",
                cause="Slots were freed in `finish_job`, which a killed job never reaches.",
                fix="`release_resources` frees them, however the job ends. `test_kill_releases_slots` passes again.",
            ),
        ],
        tag="v0.4",
    ),
]
