"""Workers and resources may be written before the scenario that will have them."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0005_forms"),
    ]

    operations = [
        migrations.AddField(
            model_name="worker",
            name="staged",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="resource",
            name="scenario",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="resources",
                to="scenarios.scenario",
            ),
        ),
        migrations.AlterField(
            model_name="worker",
            name="scenario",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="scenarios.scenario",
            ),
        ),
    ]
