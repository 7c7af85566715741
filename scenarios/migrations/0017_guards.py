"""Unit tests as guards. A record's `tests` key, which was kept as unknown until now, becomes its list of tests."""

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models

from scenarios.errors import InputError
from scenarios.records.fields import EXTRA, coerce


def adopt_tests(apps: Apps, schema_editor: object) -> None:
    """Otherwise the next export would take the file's `tests` for a list that was emptied in xceweb."""
    records = apps.get_model("scenarios", "BugRecord").objects
    terms = apps.get_model("scenarios", "BugTerm").objects
    for record in list(records.filter(fields__icontains=EXTRA + "tests")):
        values = dict(record.fields)
        key = next((name for name in values if name.casefold() == EXTRA + "tests"), None)
        if key is None:
            continue
        try:
            tests = coerce("tests", values.pop(key))
        except InputError:
            continue
        if tests:
            values["tests"] = tests
        records.filter(pk=record.pk).update(fields=list(values.items()))
        for term in {name.casefold()[:300] for name in tests}:
            terms.create(bug_id=record.pk, kind="test", value=term)


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0016_bisections"),
    ]

    operations = [
        migrations.CreateModel(
            name="Packed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="UnitTest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32, unique=True)),
                ("group", models.TextField(blank=True)),
                ("name", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="bug",
            name="evidence",
            field=models.CharField(
                choices=[
                    ("none", "None"),
                    ("failing", "Failing"),
                    ("incomplete", "Incomplete"),
                    ("passing", "Passing"),
                    ("proven", "Proven"),
                ],
                default="none",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="bugterm",
            name="kind",
            field=models.CharField(
                choices=[("tag", "Tag"), ("file", "File"), ("related", "Related"), ("test", "Test")], max_length=8
            ),
        ),
        migrations.CreateModel(
            name="UnitRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.CharField(max_length=200)),
                ("author", models.CharField(max_length=150)),
                ("via", models.CharField(max_length=20)),
                ("sent", models.DateTimeField(default=django.utils.timezone.now)),
                ("withdrawn_by", models.CharField(blank=True, max_length=150)),
                ("withdrawn_for", models.TextField(blank=True)),
                (
                    "build",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="unit_runs", to="scenarios.build"
                    ),
                ),
                (
                    "states",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scenarios.packed",
                    ),
                ),
                (
                    "suite",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="unit_runs",
                        to="scenarios.suite",
                    ),
                ),
                (
                    "texts",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scenarios.packed",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LatestResult",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("variant", models.CharField(blank=True, max_length=200)),
                ("state", models.CharField(max_length=10)),
                (
                    "bug",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="latest_results",
                        to="scenarios.bug",
                    ),
                ),
                (
                    "proof",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="scenarios.run"
                    ),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scenarios.scenario",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("bug", "scenario", "variant"), name="one_result_a_variant")
                ],
            },
        ),
        migrations.CreateModel(
            name="UnitTestName",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                (
                    "test",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="names", to="scenarios.unittest"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("name", "test"), name="one_name_a_test")],
            },
        ),
        migrations.RunPython(adopt_tests, migrations.RunPython.noop),
    ]
