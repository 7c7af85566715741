"""The grouped list sizes each kind from this index alone."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0027_inbox_actions"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="bug",
            name="bug_kind",
        ),
        migrations.AddIndex(
            model_name="bug",
            index=models.Index(fields=["kind", "duplicate_of", "duplicate_count"], name="bug_kind"),
        ),
    ]
