import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0017_guards"),
    ]

    operations = [
        migrations.AddField(
            model_name="issue",
            name="assignees",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="issuelink",
            name="relabelled",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="issuelink",
            name="seen_assignee",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="issuelink",
            name="seen_assignees",
            field=models.JSONField(default=list, null=True),
        ),
        migrations.AddField(
            model_name="tracker",
            name="comment_cursor",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="tracker",
            name="is_paused",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="tracker",
            name="reopens_regressed",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="IssueComment",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("author_id", models.BigIntegerField()),
                ("author", models.TextField()),
                ("text", models.TextField(blank=True)),
                ("marker", models.TextField(blank=True)),
                ("is_notice", models.BooleanField(default=False)),
                ("created", models.DateTimeField()),
                ("is_edited", models.BooleanField(default=False)),
                (
                    "issue",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="comments",
                        to="scenarios.issue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IssuePost",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("marker", models.TextField()),
                ("sent_as", models.BigIntegerField(db_index=True, null=True)),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "bug",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="posts", to="scenarios.bug"
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="posts",
                        to="scenarios.bugevent",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="posts", to="scenarios.issue"
                    ),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="posts",
                        to="scenarios.scenario",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("issue", "event"), name="one_post_a_comment"),
                    models.UniqueConstraint(fields=("issue", "scenario"), name="one_link_back_a_scenario"),
                    models.UniqueConstraint(
                        condition=models.Q(("event", None)), fields=("issue", "bug"), name="one_link_back_a_bug"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ShownComment",
            fields=[
                (
                    "event",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="shown_comment",
                        serialize=False,
                        to="scenarios.bugevent",
                    ),
                ),
                (
                    "bug",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scenarios.bug",
                    ),
                ),
                (
                    "comment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="showings",
                        to="scenarios.issuecomment",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("bug", "comment"), name="a_comment_shows_once")],
            },
        ),
    ]
