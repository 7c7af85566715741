import pytest

from scenarios.proving.messages import fixed_in


@pytest.mark.parametrize(
    ("message", "fixed"),
    [
        ("Fix bug-1800", "bug-1800"),
        ("FIXES: BUG-18.", "bug-18"),
        ("Scale bytes\n\nThis closes #269, at last.", "#269"),
        ("Scale bytes\n\nThis resolves\nbug-7", "bug-7"),
        ("Fix bug-1, bug-2 and #3", "bug-1 bug-2 #3"),
        ("fix(bug-12): free the slots", "bug-12"),
        ("bug-12: fix the leak", "bug-12"),
        ("[bug-12] Fixed the leak", "bug-12"),
        ("Fix the leak (bug-12) (#40)", "bug-12"),
        ("Merge branch 'fix/bug-12'", "bug-12"),
        ("Free the slots (#40)\n\n* Fix bug-12\n* Tidy", "bug-12"),
        ("Fix bug-3, see bug-4", "bug-3"),
        ('Revert "Revert "Fix bug-12""', "bug-12"),
        ('Revert "Fix bug-12"', ""),
        ("Fix the leak (#40)", ""),
        ("See bug-1800", ""),
        ("Fix a typo; see bug-1800", ""),
        ("Fix the crash that bug-12 brought", ""),
        ("Fix bug-12's scenario", ""),
        ("This does not fix bug-12", ""),
        ("Doesn't yet fix #12", ""),
        ("Add the prefix bug-12", ""),
        ("Fixes other/project#12", ""),
        ("Fix #12abc", ""),
    ],
)
def test_a_message_fixes_only_what_it_claims_to(message, fixed):
    assert fixed_in(message) == set(fixed.split())
