"""Only the first 200,000 characters of a record were indexed. Setting up indexes anew the bugs that this takes out."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def forget_long_records(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    key = "rowid" if editor.connection.vendor == "sqlite" else "id"
    editor.execute(
        f"DELETE FROM bug_text WHERE {key} IN"
        " (SELECT bug_id FROM scenarios_bugrecord WHERE length(CAST(fields AS text)) > 200000)"
    )


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0043_tips_and_sources")]

    operations = [migrations.RunPython(forget_long_records, migrations.RunPython.noop)]
