from django.apps.registry import Apps
from django.db import migrations
from django.db.models import OuterRef, Subquery


def settle_old_links(apps: Apps, schema_editor: object) -> None:
    """Only a change of assignee goes out, so take what each linked bug has now as seen: an upgrade sends nothing."""
    assignee = apps.get_model("scenarios", "Bug").objects.filter(pk=OuterRef("bug")).values("assignee")
    assigned = apps.get_model("scenarios", "IssueLink").objects.exclude(bug__assignee="")
    assigned.update(seen_assignee=Subquery(assignee), seen_assignees=None)
    # Every issue is read again, for its assignees.
    apps.get_model("scenarios", "Tracker").objects.update(cursor=None)


def mark_what_was_sent(apps: Apps, schema_editor: object) -> None:
    """What the sync did to an issue was noted as if it had come from Gitea."""
    events = apps.get_model("scenarios", "BugEvent").objects
    events.filter(via="gitea", kind__in=["closed", "reopened"]).update(via="to-gitea")


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0018_issue_comments")]
    operations = [
        migrations.RunPython(settle_old_links, migrations.RunPython.noop),
        migrations.RunPython(mark_what_was_sent, migrations.RunPython.noop),
    ]
