from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

OF_COMMITS = ("history", "status", "comment", "gate")


def join_the_reports_of_each_commit(apps: Any, schema_editor: Any) -> None:
    """Carry over what was sent and what waits. Nothing new is queued, so an upgrade posts nothing."""
    SuiteReport, CommitReport, GateStatus, OutboxItem, Suite = (
        apps.get_model("scenarios", name)
        for name in ("SuiteReport", "CommitReport", "GateStatus", "OutboxItem", "Suite")
    )
    reports: dict[int, Any] = {}
    builds = {}
    for old in SuiteReport.objects.filter(suite__is_trial=False).select_related("suite").order_by("pk"):
        builds[old.pk] = old.suite.build_id
        report = reports.setdefault(old.suite.build_id, CommitReport(build_id=old.suite.build_id))
        report.pr, report.updated = old.pr or report.pr, old.suite.created
        if old.sent_status:
            report.sent[f"xceweb/{old.suite.variant or 'default'}"] = old.sent_status
        if old.pr_base != old.suite.base:
            Suite.objects.filter(pk=old.pk).update(base=old.pr_base)
    for build, sent in GateStatus.objects.values_list("build", "sent"):
        if build in reports:
            reports[build].sent["xceweb/gate"] = sent
    CommitReport.objects.bulk_create(reports.values())

    items = {}
    waiting = OutboxItem.objects.filter(kind__in=OF_COMMITS)
    for item in waiting.order_by("pk"):
        if item.key in builds:
            item.kind, item.key = item.kind.replace("gate", "status"), builds[item.key]
            items[item.kind, item.key] = item
    waiting.delete()
    OutboxItem.objects.bulk_create(items.values())
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # No table can be altered while its checks wait.


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0038_proofs")]

    operations = [
        migrations.AddField("pruning", "runs", models.BinaryField(null=True)),
        migrations.AddField("waiver", "crashes", models.JSONField(null=True)),
        migrations.CreateModel(
            name="CommitReport",
            fields=[
                (
                    "build",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="report",
                        serialize=False,
                        to="scenarios.build",
                    ),
                ),
                ("pr", models.PositiveIntegerField(db_index=True, default=0)),
                ("updated", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("sent", models.JSONField(default=dict)),
            ],
        ),
        migrations.RunPython(join_the_reports_of_each_commit, migrations.RunPython.noop),
        migrations.DeleteModel("SuiteReport"),
        migrations.DeleteModel("GateStatus"),
    ]
