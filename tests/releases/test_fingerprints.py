"""A sign-off goes stale when its bug's fingerprint changes, so an upgrade must never change one.

Every digest here was computed by release 1.0.0. If a test fails, mend the code and leave the digest alone.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from scenarios.bugs.editing import create_bug, get_bug
from scenarios.library.snapshots import get_scenario
from scenarios.readers.scenario_file import read_scenario
from scenarios.runs.verification_state import fingerprints
from scenarios.verification.fingerprint import fingerprint
from tests.support.site import Site

CLUSTER = """\
slug: pinned
bugs: [bug-1, bug-2]
resources:
  - {name: rack, valtype: string, desc: Schrank für Knoten}
  - {name: ssd, valtype: boolean}
  - {name: packets, valtype: numeric}
  - {name: mem, valtype: numeric, flags: [DYNAMIC, CONSUMABLE], interval: 15}
  - {name: swp, valtype: numeric, flags: [CONSUMABLE]}
  - {name: scratch, valtype: numeric, flags: [SHARED, CONSUMABLE], unit: bytes, desc: Shared scratch space}
  - {name: licenses, valtype: numeric, flags: [GLOBAL]}
workers:
  - name: n10
    values: {rack: 0042, ssd: true, packets: 18446744073709551615, mem: {value: 40 GB, used: 20 GB}}
  - name: n9
    values: {rack: 队列, packets: {value: 7, wire: xvalue}, mem: nan, swp: {value: 2048, used: 0.5}}
shared:
  scratch: {value: 4 TB, used: 1 TB}
"""

CHECKS = {
    "none": "[]",
    "only another bug's": "[{command: info worker n9, bug: bug-2}]",
    "values of one worker": "[{command: info worker n9}]",
    "values of every worker": "[{command: info worker all}]",
    "values in raw units": "[{command: info worker n10, units: raw}]",
    "a pool's value": "[{command: info resource scratch}]",
    "a host-based resource": "[{command: info resource rack}]",
    "every pool, in human units": "[{command: info resource all, units: human}]",
    "a trace": "[{command: trace n10, known_open: true}]",
    "format": "[{command: info worker all, match: format}]",
    "a baseline": r'[{command: "info  job 7", baseline: "job 7:\n\n   state=done  größe=1\n"}]',
    "a baseline with masks": r"""[{command: info job 7, baseline: "10:41 pid 7\n", masks: ['pid \d+', '\d+:\d+']}]""",
    "a baseline of a view": r'[{command: info worker n9, baseline: "worker n9:\n  ...\n"}]',
    "several": """[
        {command: info worker n10, bug: BUG-1},
        {command: info job 7, baseline: done},
        {command: info resource all, match: format},
        {command: info worker n9, bug: bug-2}]""",
}

# What `fingerprint` gives when each worker's digest is made up.
FROM_A_FILE = {
    "none": "489a483469c297e8bc0fcab79016708a27c4c5be48fe863dc9f8a929fb1d9223",
    "only another bug's": "489a483469c297e8bc0fcab79016708a27c4c5be48fe863dc9f8a929fb1d9223",
    "values of one worker": "343551501111100f91af9d87ba41c4bad7b473d2ac87bd0cb885dbb5f836e466",
    "values of every worker": "8aff312b8eaec009048920066f1d106cdbf01a8c3eec7df00e2598b6f1fa2e23",
    "values in raw units": "f57bcaaa69fcd88a0447737708bf78abfbfd8151a0e727c07296b78e0597b68e",
    "a pool's value": "54906b72319b276a2c9722c872f56e2fa117d8c925c4a9332b6243b99fd05efe",
    "a host-based resource": "707a187691e97ea6d5c22f682eeec9e61313619dcf9f6d71bbdbfe32465a8d57",
    "every pool, in human units": "8c25c6e1fb4518b5ef319bfdf75b6df48d25252d35f8295666aaff8f65b5bc92",
    "a trace": "31078d8993bc9dab9f223f7079f599a17af1e8da79855472cc4d15d313128651",
    "format": "db0b4878ada2781c4208af1374c6d88d2c79a6f54fe7f0f59f39f36f0c9681a9",
    "a baseline": "572cb820c475806794ca6322244488a370b31b7e9a83f2b4b66585b96d09340d",
    "a baseline with masks": "4a904b44a38f78c1f65a7ca42b6f9ed63d48b0e3e9b246a30d3c55eb75205373",
    "a baseline of a view": "0509261f2f5cdac89fe56da3ea77b5a6712ecdde83a2b56c4c14a92fb4ce5350",
    "several": "43e187354fd25fc9aca5cffbd40a4731b6d00240d804629529c176ab94083923",
}

# What a sign-off stores. These also cover the workers' digests, and the way through the tables.
FROM_THE_DATABASE = {
    "none": "80bd44cfb02d84401a9d477c9b065bed3e2af7767756b8fa38d04485bc736046",
    "only another bug's": "80bd44cfb02d84401a9d477c9b065bed3e2af7767756b8fa38d04485bc736046",
    "values of one worker": "ce38c11c2767cdca453572e7146b3781759a6a3fdf42017bdf79be71bf965fa8",
    "values of every worker": "e35da092e6b1dc069629a43caa2b09976a93052792a69b47700b3c9f5376ab57",
    "values in raw units": "66d7d80a355fa008a2e196b933c6de5525c26f710bf7156b45bc1664dd9f4dd4",
    "a pool's value": "54906b72319b276a2c9722c872f56e2fa117d8c925c4a9332b6243b99fd05efe",
    "a host-based resource": "707a187691e97ea6d5c22f682eeec9e61313619dcf9f6d71bbdbfe32465a8d57",
    "every pool, in human units": "8c25c6e1fb4518b5ef319bfdf75b6df48d25252d35f8295666aaff8f65b5bc92",
    "a trace": "84f55adb16a8306266db3504178fc7ab724e14ebb5f370298ff10ca0a607a507",
    "format": "db0b4878ada2781c4208af1374c6d88d2c79a6f54fe7f0f59f39f36f0c9681a9",
    "a baseline": "572cb820c475806794ca6322244488a370b31b7e9a83f2b4b66585b96d09340d",
    "a baseline with masks": "4a904b44a38f78c1f65a7ca42b6f9ed63d48b0e3e9b246a30d3c55eb75205373",
    "a baseline of a view": "0509261f2f5cdac89fe56da3ea77b5a6712ecdde83a2b56c4c14a92fb4ce5350",
    "several": "a3708c448f16c2a8ea1c835845060d386a94c9452b07b37882611b71b5d1afba",
}

BUNDLED = {
    "bug-1590": "ca2e1a904afb6f8bc37072edb103ddb0ac92e54ac7f6a4e727404561981623ec",
    "bug-1590-logs": "61717477ae1dd6c3c9a7f823860f931dd5b52d97810e1370afc1e1ead1919856",
    "bug-1593": "5e6622d73fd1bfafb499a1da652972b8602635b29acde37fc0b38fc7e2b8163d",
    "bug-1800": "8ba5c43471d65153e431fa21064acfbc579bad6af8575616041d0cff11afc3af",
}


def made_up_digests(target):
    return [(name, f"digest of {name}") for name in ("n9", "n10") if target in (name, "all")]


@pytest.mark.parametrize("checks", CHECKS)
def test_a_file_has_the_fingerprint_that_it_had_in_the_first_release(checks):
    document = read_scenario(f"{CLUSTER}checks: {CHECKS[checks]}")
    assert fingerprint(document, "bug-1", made_up_digests) == FROM_A_FILE[checks]


@pytest.mark.parametrize("checks", CHECKS)
def test_a_stored_scenario_has_the_fingerprint_that_it_had_in_the_first_release(checks, stored, actor):
    bug = create_bug(actor, title="The first bug")
    assert bug.key == "bug-1"
    scenario = stored(f"{CLUSTER}checks: {CHECKS[checks]}")
    assert fingerprints(scenario.current_version(), [bug])[bug.pk] == FROM_THE_DATABASE[checks]


@pytest.mark.parametrize("slug", ["bug-1590", "bug-1590-logs", "bug-1593", "bug-1800"])
def test_a_bundled_scenario_has_the_fingerprint_that_it_had_in_the_first_release(slug, bundled):
    bug = get_bug(slug)
    assert fingerprints(get_scenario(slug).current_version(), [bug])[bug.pk] == BUNDLED[slug]


@pytest.mark.slow
def test_a_sign_off_in_the_first_release_s_database_still_matches_its_scenario_after_an_upgrade(tmp_path):
    with Site(tmp_path, postgres="") as site:
        shutil.unpack_archive(Path(__file__).parent / "1.0.0" / "database.zip", tmp_path / "data")
        with closing(sqlite3.connect(tmp_path / "data" / "xceweb.sqlite3")) as database:
            [(signed,)] = database.execute("SELECT fingerprint FROM scenarios_signoff")
        today = site.python(
            "from scenarios.bugs.editing import get_bug; from scenarios.library import snapshots\n"
            "from scenarios.ops import setup; from scenarios.runs.verification_state import fingerprints\n"
            "setup.initialise()\n"
            "version = snapshots.get_scenario('bug-1800').current_version()\n"
            "print(*fingerprints(version, [get_bug('bug-1800')]).values())"
        )
    assert today.strip() == signed
