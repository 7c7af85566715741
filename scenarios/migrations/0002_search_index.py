"""The full-text index, which has no model: see scenarios/search/index.py."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    # Words arrive already folded and spaced, so the plainest tokenizer will do.
    "sqlite": ["CREATE VIRTUAL TABLE bug_text USING fts5(title, keywords, body, tokenize = 'ascii')"],
    "postgresql": [
        "CREATE TABLE bug_text (id bigint PRIMARY KEY, words tsvector NOT NULL)",
        "CREATE INDEX bug_text_words ON bug_text USING gin (words)",
    ],
}


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE bug_text")


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
