"""Release 1.0.0 split some records into other sections than CommonMark does. What it stored must follow.

Otherwise the next export would take the difference for an edit, and write it into the file.
"""

import re
from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from scenarios.errors import InputError
from scenarios.records import sections
from scenarios.records.fields import SECTION, Values, headline
from scenarios.records.markdown import read_layout, record_of
from scenarios.records.merge import merge

# A fence, HTML, an indented heading, or an underline that does not close the front matter above a title.
_MAY_DIFFER = re.compile(r"```|~~~|<|[\r\n][ \xa0]+#|[\r\n][ \xa0]*(?:=+|-+)[ \t\xa0]*+(?![^\r\n])(?!\s*# )")


def _reread(values: Values, file: Any) -> Values:
    """Gives the values as they are read now, with the edits that were made in xceweb on top."""
    filed: Values = {}
    if file and _MAY_DIFFER.search(file.text):
        try:
            before = record_of(read_layout(file.text, sections.scan), file.text, file.name).values
            filed = record_of(read_layout(file.text), file.text, file.name).values
        except InputError:
            return values
        changes, _ = merge(before, values, filed)
        values = {name: value for name, value in (values | changes).items() if value}
    for name, value in values.items():
        if name.startswith(SECTION) and value != filed.get(name):
            values[name] = sections.contain(value)
    return values


def reread_sections(apps: Apps, schema_editor: object) -> None:
    records = apps.get_model("scenarios", "BugRecord").objects
    bugs = apps.get_model("scenarios", "Bug").objects
    files = apps.get_model("scenarios", "BugFile").objects
    pks = list(records.values_list("pk", flat=True))
    for start in range(0, len(pks), 500):
        some = pks[start : start + 500]
        latest = {file.bug_id: file for file in files.filter(bug__in=some).order_by("at", "pk")}
        for record in records.filter(pk__in=some):
            stored = dict(record.fields)
            values = _reread(dict(stored), latest.get(record.pk))
            if values != stored:
                records.filter(pk=record.pk).update(fields=list(values.items()))
            if "title" in values and values["title"] != stored.get("title"):
                bugs.filter(pk=record.pk).update(title=headline(values["title"], 300))


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0009_record_history")]

    operations = [migrations.RunPython(reread_sections, migrations.RunPython.noop)]
