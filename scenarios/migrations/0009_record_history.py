import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0008_links_of_removed_people"),
    ]

    operations = [
        migrations.CreateModel(
            name="FileNote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("branch", "Branch"), ("deleted", "Deleted")], max_length=10)),
                ("place", models.TextField()),
                ("path", models.TextField()),
                ("commit", models.CharField(blank=True, default="", max_length=64)),
                ("field", models.TextField(blank=True, default="")),
                ("edit", models.JSONField(default=dict)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="bugconflict",
            name="one_conflict_a_field",
        ),
        migrations.AddField(
            model_name="bugconflict",
            name="along",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="bugfile",
            name="commit",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="bugfile",
            name="digest",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="bugfile",
            name="moves",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="bugfile",
            name="path",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="bugfile",
            name="stamps",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="bugfile",
            name="standing",
            field=models.CharField(
                blank=True,
                choices=[("committed", "Committed"), ("modified", "Modified"), ("untracked", "Untracked")],
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="formertext",
            name="commit",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="formertext",
            name="folder",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="formertext",
            name="moves",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="formertext",
            name="moves_when_gone",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="formertext",
            name="path",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="formertext",
            name="stamps",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="formertext",
            name="standing",
            field=models.CharField(
                blank=True,
                choices=[("committed", "Committed"), ("modified", "Modified"), ("untracked", "Untracked")],
                default="",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="bugconflict",
            name="bug",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="conflicts", to="scenarios.bug"
            ),
        ),
        migrations.AddIndex(
            model_name="bugfile",
            index=models.Index(fields=["name"], name="bug_file_name"),
        ),
        migrations.AddField(
            model_name="filenote",
            name="bug",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="file_notes", to="scenarios.bug"
            ),
        ),
    ]
