from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

RETRY_COLUMNS = ("queued_at", "due_at", "attempts", "error")


def carry_over_what_waits(apps: Any, schema_editor: Any) -> None:
    OutboxItem, IssueRequest, OutboxEntry, IssuePost, Delivery = (
        apps.get_model("scenarios", name)
        for name in ("OutboxItem", "IssueRequest", "OutboxEntry", "IssuePost", "Delivery")
    )

    def item(kind: str, key: int, old: Any) -> Any:
        return OutboxItem(kind=kind, key=key, **{column: getattr(old, column) for column in RETRY_COLUMNS})

    items = [item(old.kind, old.bug_id, old) for old in OutboxEntry.objects.order_by("pk")]
    items += [item("post", old.pk, old) for old in IssuePost.objects.filter(sent_as=None).order_by("pk")]
    items += [item(old.channel, old.report_id or old.entry_id, old) for old in Delivery.objects.order_by("pk")]
    OutboxItem.objects.bulk_create(items)

    requests = OutboxEntry.objects.filter(kind="create")
    columns = ("bug_id", "title", "requested_by", "sent_status", "sent_after")
    IssueRequest.objects.bulk_create(IssueRequest(**request) for request in requests.values(*columns))


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0031_bots_and_expiring_tokens")]

    operations = [
        migrations.CreateModel(
            name="OutboxItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=16)),
                ("key", models.BigIntegerField()),
                ("ticket", models.CharField(max_length=32)),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("claimed_until", models.DateTimeField(null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("kind", "key"), name="one_outbox_item_a_kind")]},
        ),
        migrations.CreateModel(
            name="IssueRequest",
            fields=[
                (
                    "bug",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="issue_request",
                        serialize=False,
                        to="scenarios.bug",
                    ),
                ),
                ("title", models.TextField()),
                ("requested_by", models.TextField()),
                ("sent_status", models.TextField(blank=True)),
                ("sent_after", models.PositiveIntegerField(null=True)),
            ],
        ),
        migrations.RunPython(carry_over_what_waits, migrations.RunPython.noop),
        migrations.DeleteModel("OutboxEntry"),
        migrations.DeleteModel("Delivery"),
        *(migrations.RemoveField("IssuePost", column) for column in RETRY_COLUMNS),
    ]
