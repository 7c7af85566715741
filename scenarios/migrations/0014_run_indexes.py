import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0013_pulls"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="build",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="scenarios.build"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["build", "scenario"], name="run_build"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("expect_fail", True)), fields=["scenario", "judged"], name="run_before"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("verdict", "failed"), ("known_open", True), _connector="OR"),
                fields=["scenario", "created"],
                name="run_failure",
            ),
        ),
    ]
