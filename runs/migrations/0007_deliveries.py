from django.apps.registry import Apps
from django.db import migrations, models


def note_applied_paths(apps: Apps, _: object) -> None:
    for run in apps.get_model("runs", "Run").objects.exclude(applied_to=""):
        applies = run.events.filter(type="applied").order_by("-seq").values_list("data", flat=True)
        paths = (applied["path"] for applied in applies if applied["to"] == run.applied_to)
        run.applied_path = next(paths, run.path_used)
        run.save(update_fields=["applied_path"])


class Migration(migrations.Migration):
    dependencies = [("runs", "0006_workers_of_paths")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="applied_path",
            field=models.CharField(blank=True, default="", max_length=1),
        ),
        migrations.AddField(model_name="run", name="delivery", field=models.JSONField(null=True)),
        migrations.RunPython(note_applied_paths, migrations.RunPython.noop),
    ]
