"""On PostgreSQL, the search index keeps each bug's words in order. It is emptied here, and `init` fills it again."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def add_column(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("TRUNCATE bug_text")
        editor.execute("ALTER TABLE bug_text ADD COLUMN in_order text NOT NULL")


def drop_column(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE bug_text DROP COLUMN in_order")


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0006_staged_workers")]
    operations = [migrations.RunPython(add_column, drop_column)]
