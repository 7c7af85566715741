"""Proofs of guards. A record's `fixed_by`, which was kept as an unknown key until now, names its fix."""

import re

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models


def adopt_fixed_by(apps: Apps, schema_editor: object) -> None:
    """Rename the unknown key. Otherwise the next export would take the file's `fixed_by` for one that was emptied."""
    records = apps.get_model("scenarios", "BugRecord").objects
    for record in list(records.filter(fields__icontains="extra:fixed")):
        values = dict(record.fields)
        key = next((name for name in values if re.fullmatch(r"extra:fixed[-_ ]by", name, re.IGNORECASE)), None)
        if key:
            values["fixed_by"] = " ".join(values.pop(key).split())
            records.filter(pk=record.pk).update(fields=list(values.items()))


def mark_guarded_bugs(apps: Apps, schema_editor: object) -> None:
    """Mark each bug whose guards have a result."""
    guarded = apps.get_model("scenarios", "GuardedBug")
    bugs = apps.get_model("scenarios", "Bug").objects.exclude(evidence="none").values_list("pk", flat=True)
    guarded.objects.bulk_create([guarded(bug_id=bug) for bug in bugs], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0037_risk_and_tag_counts"),
    ]

    operations = [
        migrations.CreateModel(
            name="GuardedBug",
            fields=[
                (
                    "bug",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="guarded",
                        serialize=False,
                        to="scenarios.bug",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KeptProof",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("variant", models.CharField(blank=True, max_length=200)),
                ("verdict", models.CharField(max_length=10)),
                ("reason", models.TextField(blank=True)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("parent", models.CharField(blank=True, max_length=64)),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("found_by", models.CharField(blank=True, max_length=20)),
                ("author", models.CharField(max_length=150)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bug",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="proofs",
                        to="scenarios.bug",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KeptGuardProof",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=10)),
                ("name", models.TextField()),
                ("verdict", models.CharField(max_length=10)),
                ("reason", models.TextField(blank=True)),
                ("before", models.TextField(blank=True)),
                ("after", models.TextField(blank=True)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("digest", models.CharField(blank=True, max_length=64)),
                (
                    "proof",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="guards", to="scenarios.keptproof"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PullRequestProofs",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("commit", models.CharField(max_length=64)),
                ("variant", models.CharField(blank=True, max_length=200)),
                ("proofs", models.JSONField(default=list)),
                ("files", models.JSONField(default=list)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("commit", "variant"), name="one_report_a_variant")],
            },
        ),
        migrations.AddConstraint(
            model_name="keptproof",
            constraint=models.UniqueConstraint(fields=("bug", "variant"), name="one_proof_a_variant"),
        ),
        migrations.RunPython(adopt_fixed_by, migrations.RunPython.noop),
        migrations.RunPython(mark_guarded_bugs, migrations.RunPython.noop),
    ]
