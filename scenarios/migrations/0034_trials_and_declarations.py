import hashlib
import json
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def declare_what_was_sent(apps: Any, schema_editor: Any) -> None:
    """Let each stored build owe the scenarios that its suites listed and no unit tests, as it has so far."""
    Build, Suite, StoredDeclaration = (
        apps.get_model("scenarios", name) for name in ("Build", "Suite", "StoredDeclaration")
    )
    keys: dict[str, int] = {}
    for build, commit in list(Build.objects.values_list("pk", "commit")):
        listed: dict[str, list[str]] = {}
        for variant, slugs in Suite.objects.filter(build=build, is_trial=False).values_list("variant", "scenarios"):
            for slug in slugs:
                listed[slug] = sorted({*listed.get(slug, ()), variant})
        text = json.dumps({"scenarios": listed if listed or not commit else None, "tests": []}, sort_keys=True)
        digest = hashlib.sha256(text.encode()).hexdigest()
        if digest not in keys:
            keys[digest] = StoredDeclaration.objects.create(digest=digest, text=text).pk
        Build.objects.filter(pk=build).update(declaration=keys[digest])
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # No table can be altered while its checks wait.


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0033_scenario_pulls")]

    operations = [
        migrations.RemoveConstraint("suite", "one_suite_a_way"),
        migrations.RenameField("suite", "is_dirty", "is_trial"),
        migrations.AddField("suite", "merge_base", models.CharField(blank=True, default="", max_length=64)),
        migrations.AddField("suite", "from_ci", models.BooleanField(default=False)),
        migrations.AddField("suite", "build_failure", models.TextField(blank=True, default="")),
        migrations.AddConstraint(
            "suite",
            models.UniqueConstraint(fields=("build", "branch", "pr", "variant", "is_trial"), name="one_suite_a_way"),
        ),
        migrations.AddIndex(
            "suite", models.Index(condition=models.Q(from_ci=True), fields=["from_ci"], name="suite_from_ci")
        ),
        migrations.RemoveConstraint("run", "one_run_a_capture"),
        migrations.RemoveConstraint("run", "one_run_a_suite"),
        migrations.AddField("run", "brief", models.TextField(blank=True, default="")),
        migrations.AddConstraint(
            "run",
            models.UniqueConstraint(
                condition=models.Q(suite=None, withdrawn=False),
                fields=("version", "build", "capture", "expect_fail"),
                name="one_run_a_capture",
            ),
        ),
        migrations.AddConstraint(
            "run",
            models.UniqueConstraint(
                condition=models.Q(withdrawn=False),
                fields=("suite", "version", "capture", "expect_fail"),
                name="one_run_a_suite",
            ),
        ),
        migrations.CreateModel(
            name="StoredDeclaration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("text", models.TextField()),
            ],
        ),
        migrations.AddField(
            "build",
            "declaration",
            models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scenarios.storeddeclaration",
            ),
        ),
        migrations.RunPython(declare_what_was_sent, migrations.RunPython.noop),
    ]
