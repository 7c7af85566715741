from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0010_reread_sections"),
    ]

    operations = [
        migrations.CreateModel(
            name="LogReading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("folder", models.TextField()),
                ("path", models.TextField()),
                ("commit", models.CharField(max_length=64)),
            ],
        ),
    ]
