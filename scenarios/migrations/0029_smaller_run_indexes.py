"""`run_first_build` finds a scenario's runs on one build, so the index of a build's runs needs no second column."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0028_size_kinds_by_index"),
    ]

    operations = [
        migrations.RemoveIndex(model_name="run", name="run_build"),
        migrations.AddIndex(model_name="run", index=models.Index(fields=["build"], name="run_of_build")),
    ]
