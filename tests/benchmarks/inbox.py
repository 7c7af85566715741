"""What inboxes cost an import and a page: `python -m tests.benchmarks.inbox [SIZE]`.

Two installations take turns at the same records, each of which has one of ten assignees. Only in the second do those
have accounts, so there every record is news to someone. An import's figure is the processor's time, start-up included.
"""

import os
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.bug_corpus import records
from tests.benchmarks.timing import median_ms
from tests.support.site import PASSWORD, Site, signed_in

PEOPLE = 10
ACCOUNTS = f"""
from scenarios.core.models.accounts import User
for number in range({PEOPLE}):
    User.objects.create_user(f"person{{number}}", f"person{{number}}@example.org", {PASSWORD!r}, role="editor")
"""
COUNT = """
import timeit
from scenarios.core.models.accounts import User
from scenarios.inbox.models import InboxEntry, InboxItem
from scenarios.inbox.reading import unread_count
user = User.objects.get(username="person0")
print(f"{InboxEntry.objects.count()} entries of {InboxItem.objects.count():,} items")
InboxEntry.objects.bulk_create(InboxEntry(user=user, is_read=number >= 100) for number in range(5000))
quickest = min(timeit.repeat(lambda: unread_count(user), number=100, repeat=20)) * 10
print(f"The header's count, with {unread_count(user)} unread among 5,000: {quickest:.2f} ms")
"""


def write_records(folder, size, status):
    for number, (public_id, _, text) in enumerate(records(size)):
        front_matter, _, body = text.removeprefix("---\n").partition("\n---\n")
        kept = [line for line in front_matter.splitlines() if not line.startswith(("status:", "assignee:"))]
        lines = ["---", *kept, f"status: {status}", f"assignee: person{number % PEOPLE}", "---", body]
        (folder / f"{public_id}.md").write_text("\n".join(lines))


def import_seconds(site, folder, expected):
    before = os.times()
    output = site.ok("import_bugs", folder)
    after = os.times()
    assert expected in output, output[-300:]
    return after.children_user + after.children_system - before.children_user - before.children_system


def main(size, root):
    folder = root / "bugs"
    folder.mkdir()
    with Site(root / "nobody") as without, Site(root / "people") as with_people:
        without.install(empty=True)
        with_people.install(empty=True)
        with_people.python(ACCOUNTS)
        print(f"| {size:,} records | No accounts | Each is news |\n|---|---|---|")
        for name, status, result in (("All are new", "open", "created"), ("All change status", "fixed", "updated")):
            write_records(folder, size, status)
            seconds = [import_seconds(site, folder, f"{size} {result}") for site in (without, with_people)]
            print(f"| {name} | {seconds[0]:.1f} s | {seconds[1]:.1f} s |", flush=True)

        client = signed_in(with_people.serve(), "person0")
        print(f"The inbox with those entries: {median_ms(lambda: client.get('inbox/')):.0f} ms")
        print(with_people.python(COUNT), end="")


if __name__ == "__main__":
    arguments = sys.argv[1:] or ["20000"]
    with tempfile.TemporaryDirectory() as root:
        main(int(arguments[0]), Path(root))
