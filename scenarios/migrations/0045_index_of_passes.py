from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0044_reindex_long_records"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("verdict", "passed")), fields=["scenario"], name="run_pass"),
        ),
    ]
