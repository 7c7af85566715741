"""Fill the columns that tell reports apart and group them. `duplicate_of`, until now an unknown key, becomes a field.

Otherwise the next export would take the difference for an edit. `init` then follows it to the original.
"""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models

from scenarios.records import kinds
from scenarios.records.fields import EXTRA, Values, coerce, contradiction, name_keys
from scenarios.records.paths import path_and_note
from scenarios.records.titles import whole_sentence


def _old_name(values: Values) -> str | None:
    keys = [name.removeprefix(EXTRA) for name in values if name.startswith(EXTRA)]
    for key, name in name_keys(key for key in keys if "duplicate" in key.casefold()).items():
        if name == "duplicate_of":
            return EXTRA + key
    return None


def _adopt_key(apps: Apps, pk: int, values: Values) -> Values:
    old_name = _old_name(values)
    if old_name is None:
        return values
    adopted = {}
    for name, value in values.items():
        if name == old_name:
            adopted["duplicate_of"] = coerce("duplicate_of", value)
        else:
            adopted[name] = value
    apps.get_model("scenarios", "BugRecord").objects.filter(pk=pk).update(fields=list(adopted.items()))
    for model in ("BugConflict", "FileNote"):
        apps.get_model("scenarios", model).objects.filter(bug=pk, field=old_name).update(field="duplicate_of")
    return adopted


def _columns(public_id: str, values: Values, known_crash: str) -> dict[str, Any]:
    files = values.get("files", [])
    signature = kinds.crash_signature(values) or known_crash
    return {
        "duplicate_of": values.get("duplicate_of", "")[:120],
        "contradictory": bool(contradiction(values)),
        "crash_signature": signature,
        "kind": kinds.kind_of(public_id, values, signature),
        "first_file": path_and_note(files[0])[0][:300] if files else "",
        "file_count": len(files),
        "sentence": whole_sentence(values),
    }


def describe_bugs(apps: Apps, schema_editor: object) -> None:
    bugs = apps.get_model("scenarios", "Bug").objects
    records = apps.get_model("scenarios", "BugRecord").objects
    crashes = apps.get_model("scenarios", "KnownCrash").objects
    first_crashes = dict(crashes.order_by("-pk").values_list("bug", "signature"))
    bugs.update(own_seen_again=models.F("seen_again"))
    pks = list(records.values_list("pk", flat=True))
    for start in range(0, len(pks), 500):
        some = records.filter(pk__in=pks[start : start + 500])
        for pk, public_id, fields in some.values_list("pk", "bug__public_id", "fields"):
            values = _adopt_key(apps, pk, dict(fields))
            bugs.filter(pk=pk).update(**_columns(public_id, values, first_crashes.get(pk, "")))


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0020_duplicates")]

    operations = [migrations.RunPython(describe_bugs, migrations.RunPython.noop)]
