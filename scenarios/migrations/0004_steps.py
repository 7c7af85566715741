from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def put_the_unrecorded_build_first(apps: Any, schema_editor: Any) -> None:
    """It stands for captures of bugs before their fixes, and so is no recent build, unless someone used it as one."""
    unrecorded = apps.get_model("scenarios", "Build").objects.filter(name="unrecorded")
    unrecorded.exclude(runs__expect_fail=False).filter(signoffs=None).update(position=0)


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0003_cache"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("size", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="capturetext",
            name="layout",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="scenarioversion",
            name="script",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="signoff",
            name="old_build",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="KnownCrash",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("signature", models.CharField(max_length=500)),
                (
                    "bug",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="crashes", to="scenarios.bug"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("signature", "bug"), name="one_crash_a_bug")],
            },
        ),
        migrations.RunPython(put_the_unrecorded_build_first, migrations.RunPython.noop),
    ]
