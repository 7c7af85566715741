import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0039_one_report_a_commit")]
    operations = [
        migrations.RenameModel("Screenshot", "BugAttachment"),
        migrations.AlterField(model_name="bugattachment", name="content_type", field=models.CharField(max_length=30)),
        migrations.AlterField(
            model_name="bugattachment",
            name="signoff",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="screenshots",
                to="scenarios.signoff",
            ),
        ),
        migrations.AddField(
            model_name="bugattachment",
            name="event",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="attachments",
                to="scenarios.bugevent",
            ),
        ),
    ]
