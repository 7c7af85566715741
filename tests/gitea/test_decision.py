import pytest

from scenarios.gitea.decision import decide, label_changes, labels_for, status_for


@pytest.mark.parametrize(
    ("base", "ours", "gitea", "move"),
    [
        ("open", "open", "open", "none"),
        ("fixed", "fixed", "closed", "none"),
        ("open", "in-progress", "open", "agree"),
        ("open", "fixed", "open", "push"),
        ("open", "wontfix", "open", "push"),
        ("in-progress", "duplicate", "open", "push"),
        ("fixed", "in-progress", "closed", "push"),
        ("open", "open", "closed", "pull"),
        ("in-progress", "in-progress", "closed", "pull"),
        ("wontfix", "wontfix", "open", "pull"),
        ("open", "wontfix", "closed", "agree"),
        ("fixed", "open", "open", "agree"),
        ("open", "in-progress", "closed", "conflict"),
        ("fixed", "wontfix", "open", "conflict"),
        ("", "fixed", "closed", "agree"),
        ("", "fixed", "open", "conflict"),
        ("", "open", "closed", "conflict"),
        ("open", "blocked", "open", "none"),
        ("fixed", "unknown", "closed", "none"),
        ("open", "blocked", "closed", "conflict"),
        ("", "unknown", "open", "none"),
        ("unknown", "unknown", "closed", "conflict"),
    ],
)
def test_the_side_that_moved_since_the_base_wins(base, ours, gitea, move):
    assert decide(ours, base, gitea) == move


@pytest.mark.parametrize(
    ("state", "labels", "status"),
    [
        ("open", ["wontfix"], "open"),
        ("closed", [], "fixed"),
        ("closed", ["verification/verified", "not-a-duplicate"], "fixed"),
        ("closed", ["wontfix"], "wontfix"),
        ("closed", ["Reviewed/Won't Fix"], "wontfix"),
        ("closed", ["bug", "Reviewed/Duplicate"], "duplicate"),
    ],
)
def test_a_closed_issue_stands_for_the_status_that_its_labels_name(state, labels, status):
    assert status_for(state, labels) == status


def test_only_a_known_severity_and_a_judged_bug_get_labels():
    assert labels_for("high", "stale") == ["severity/high", "verification/stale"]
    assert labels_for("unknown", "unverified") == []


@pytest.mark.parametrize(
    ("wanted", "sent", "present", "add", "remove"),
    [
        (["severity/high"], [], ["bug"], ["severity/high"], []),
        (["severity/high"], [], ["Severity/High"], [], []),
        (["severity/high"], [], ["severity/low"], ["severity/high"], ["severity/low"]),
        (["severity/high"], ["severity/high"], ["severity/low"], [], []),
        ([], ["severity/high"], ["severity/high", "bug"], [], ["severity/high"]),
        ([], [], ["severity/low"], [], []),
    ],
)
def test_only_a_change_of_ours_moves_a_label(wanted, sent, present, add, remove):
    assert label_changes(wanted, sent, present) == (add, remove)
