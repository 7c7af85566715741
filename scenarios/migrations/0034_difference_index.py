from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0033_scenario_pulls"),
    ]

    operations = [
        migrations.AddField(
            model_name="judgement",
            name="differences",
            field=models.JSONField(null=True),
        ),
    ]
