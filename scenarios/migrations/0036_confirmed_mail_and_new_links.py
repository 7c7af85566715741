import django.db.models.deletion
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def trust_stored_addresses(apps: Apps, schema_editor: object) -> None:
    """Keep mailing every address that got mail before, also one that only its account had."""
    choices = apps.get_model("scenarios", "MailChoice")
    choices.objects.exclude(address="").update(is_confirmed=True)
    users = apps.get_model("scenarios", "User").objects.filter(mail_choice=None).exclude(email="")
    choices.objects.bulk_create([choices(user=user, address=user.email, is_confirmed=True) for user in users])


def read_comments_again(apps: Apps, schema_editor: object) -> None:
    """Have the next pass read every comment, for its links and attachments."""
    apps.get_model("scenarios", "Tracker").objects.update(comment_cursor=None)


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0035_difference_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="issuelink",
            name="status_when_linked",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="mailchoice",
            name="is_confirmed",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="ReadMention",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "comment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scenarios.issuecomment",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("comment", "user"), name="one_mention_a_comment")],
            },
        ),
        migrations.RunPython(trust_stored_addresses, migrations.RunPython.noop),
        migrations.RunPython(read_comments_again, migrations.RunPython.noop),
    ]
