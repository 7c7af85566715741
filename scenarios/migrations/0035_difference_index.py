from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0034_trials_and_declarations"),
    ]

    operations = [
        migrations.AddField(
            model_name="judgement",
            name="differences",
            field=models.JSONField(null=True),
        ),
    ]
