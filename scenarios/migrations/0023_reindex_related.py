"""The search index now holds the ids under `related`. Bugs that have some are taken out, and `init` puts them back."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def forget_related(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    key = "rowid" if editor.connection.vendor == "sqlite" else "id"
    editor.execute(
        f"DELETE FROM bug_text WHERE {key} IN (SELECT bug_id FROM scenarios_bugterm WHERE kind = 'related'"
        " UNION SELECT id FROM scenarios_bug WHERE duplicate_of <> '')"
    )


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0022_gate")]
    operations = [migrations.RunPython(forget_related, migrations.RunPython.noop)]
