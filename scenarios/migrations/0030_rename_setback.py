import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0029_smaller_run_indexes")]

    operations = [
        migrations.RenameModel("Setback", "Regression"),
        migrations.AlterField(
            model_name="regression",
            name="bug",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="regression", to="scenarios.bug"
            ),
        ),
    ]
