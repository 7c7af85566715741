from django.apps.registry import Apps
from django.db import migrations


def watch_what_was_filed_or_signed(apps: Apps, schema_editor: object) -> None:
    """Inboxes start empty, but people hear from now on of the bugs that they filed or signed off earlier."""
    watch = apps.get_model("scenarios", "Watch")
    accounts = apps.get_model("scenarios", "User").objects.values_list("username", "pk")
    people = {name.casefold(): key for name, key in accounts}
    filed = apps.get_model("scenarios", "BugEvent").objects.filter(kind="created").values_list("bug", "actor")
    signed = apps.get_model("scenarios", "SignOff").objects.values_list("bug", "author")
    for cause, pairs in (("filed", filed), ("signed-off", signed)):
        watches = []
        for bug, name in pairs:
            if name.casefold() in people:
                watches.append(watch(bug_id=bug, user_id=people[name.casefold()], cause=cause))
        watch.objects.bulk_create(watches, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0025_inbox")]
    operations = [migrations.RunPython(watch_what_was_filed_or_signed, migrations.RunPython.noop)]
