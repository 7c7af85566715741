import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import scenarios.runs.models.shared_details


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0011_log_readings"),
    ]

    operations = [
        migrations.CreateModel(
            name="Judgement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("details", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Suite",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("branch", models.CharField(blank=True, max_length=200)),
                ("pr", models.PositiveIntegerField(default=0)),
                ("base", models.CharField(blank=True, max_length=200)),
                ("variant", models.CharField(blank=True, max_length=200)),
                ("is_dirty", models.BooleanField(default=False)),
                ("scenarios", models.JSONField(default=list)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "build",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="suites",
                        to="scenarios.build",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["branch"], name="suite_branch"),
                    models.Index(fields=["pr"], name="suite_pr"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("build", "branch", "pr", "variant", "is_dirty"), name="one_suite_a_way"
                    )
                ],
            },
        ),
        migrations.RemoveConstraint(
            model_name="run",
            name="one_run_a_capture",
        ),
        migrations.AddField(
            model_name="build",
            name="commit",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="run",
            name="flaky",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="withdrawn",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="signoff",
            name="pending",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="run",
            name="details",
            field=scenarios.runs.models.shared_details.DetailsField(),
        ),
        migrations.AddIndex(
            model_name="build",
            index=models.Index(fields=["commit"], name="build_commit"),
        ),
        migrations.AddConstraint(
            model_name="build",
            constraint=models.UniqueConstraint(
                condition=models.Q(("commit", ""), _negated=True), fields=("commit",), name="one_build_a_commit"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="judgement",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scenarios.judgement",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="suite",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="runs",
                to="scenarios.suite",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("suite", None)),
                fields=("version", "build", "capture", "expect_fail"),
                name="one_run_a_capture",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                fields=("suite", "version", "capture", "expect_fail"), name="one_run_a_suite"
            ),
        ),
        migrations.CreateModel(
            name="BranchState",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line", models.CharField(max_length=200)),
                ("variant", models.CharField(blank=True, max_length=200)),
                ("verdict", models.CharField(max_length=20)),
                ("is_ordered", models.BooleanField(default=True)),
                (
                    "before",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.run"
                    ),
                ),
                (
                    "bug",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="branch_states",
                        to="scenarios.bug",
                    ),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scenarios.scenario",
                    ),
                ),
                (
                    "since",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.run"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("bug", "line", "variant", "scenario"), name="one_state_a_line")
                ]
            },
        ),
        migrations.CreateModel(
            name="BuildAlias",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                ("is_tag", models.BooleanField(default=False)),
                (
                    "build",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="aliases", to="scenarios.build"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Commit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha", models.CharField(max_length=64, unique=True)),
                ("parents", models.TextField(null=True)),
                ("time", models.BigIntegerField(default=0)),
                ("subject", models.CharField(blank=True, max_length=200)),
            ],
        ),
        migrations.CreateModel(
            name="HistoryMark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="Place",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line", models.CharField(max_length=200)),
                ("rank", models.PositiveIntegerField()),
                ("segment", models.PositiveIntegerField()),
                (
                    "build",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="places", to="scenarios.build"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["line", "rank"], name="place_order")],
                "constraints": [models.UniqueConstraint(fields=("line", "build"), name="one_place_a_line")],
            },
        ),
        migrations.CreateModel(
            name="Setback",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "bug",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="setback", to="scenarios.bug"
                    ),
                ),
                (
                    "build",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.build"
                    ),
                ),
                (
                    "last_good",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.build"
                    ),
                ),
                (
                    "mended",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.run"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.run"
                    ),
                ),
                (
                    "unordered",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Shard",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("count", models.PositiveIntegerField()),
                (
                    "suite",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shards",
                        to="scenarios.suite",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("suite", "number", "count"), name="one_shard_a_number")]
            },
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reason", models.TextField()),
                ("author", models.CharField(max_length=150)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="withdrawal", to="scenarios.run"
                    ),
                ),
            ],
        ),
    ]
