"""Duplicates, the kinds of reports, and the order of a saved search."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0019_links_from_before_assignees"),
    ]

    operations = [
        migrations.CreateModel(
            name="Duplicate",
            fields=[
                (
                    "bug",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="duplicate_link",
                        serialize=False,
                        to="scenarios.bug",
                    ),
                ),
                ("is_circular", models.BooleanField(default=False)),
                ("is_news", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="bug",
            name="crash_signature",
            field=models.CharField(blank=True, default="", max_length=500),
        ),
        migrations.AddField(
            model_name="bug",
            name="duplicate_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="bug",
            name="duplicate_of",
            field=models.CharField(blank=True, default="", max_length=120),
        ),
        migrations.AddField(
            model_name="bug",
            name="file_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="bug",
            name="first_file",
            field=models.CharField(blank=True, default="", max_length=300),
        ),
        migrations.AddField(
            model_name="bug",
            name="kind",
            field=models.CharField(default="", max_length=16),
        ),
        migrations.AddField(
            model_name="bug",
            name="own_seen_again",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="bug",
            name="sentence",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="savedsearch",
            name="is_grouped",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="savedsearch",
            name="sort",
            field=models.CharField(blank=True, default="", max_length=20),
        ),
        migrations.AddIndex(
            model_name="bug",
            index=models.Index(fields=["kind"], name="bug_kind"),
        ),
        migrations.AddField(
            model_name="duplicate",
            name="named",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="scenarios.bug"
            ),
        ),
        migrations.AddField(
            model_name="duplicate",
            name="original",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="duplicates", to="scenarios.bug"
            ),
        ),
    ]
