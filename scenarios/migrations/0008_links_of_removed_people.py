from django.apps.registry import Apps
from django.db import migrations


def withdraw_links(apps: Apps, schema_editor: object) -> None:
    """Switching an account off now withdraws the links that it made. Do the same for those that are off already."""
    removed = apps.get_model("scenarios", "User").objects.filter(is_active=False)
    apps.get_model("scenarios", "Invitation").objects.filter(created_by__in=removed.values("username")).delete()


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0007_phrases")]
    operations = [migrations.RunPython(withdraw_links, migrations.RunPython.noop)]
