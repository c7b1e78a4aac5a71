"""Templates know which patterns wrote their steps, and imported paths are no project's."""

from typing import Any

from django.db import migrations, models


def bring_up_to_date(apps: Any, editor: Any) -> None:
    records = apps.get_model("capture", "GroundRecord").objects
    for template in apps.get_model("capture", "Template").objects.iterator():
        paths = template.brief.get("paths", [])
        # No run makes a template of a project's playbook, so these were imported.
        for path in paths:
            if path.get("source") == "project":
                path["source"] = "import"
        # A step that a heal added is labelled with its summary. Which fix that was is not known.
        labels = {step.get("label") for path in paths for step in path["steps"]}
        first = template.history.order_by("pk").values_list("run_id", flat=True).first()
        heals = records.filter(pk=first).values_list("heals", flat=True).first() or []
        template.patterns = {
            heal["pattern"]: ""
            for heal in heals
            if heal.get("pattern") and heal["summary"][:200] in labels
        }
        template.save(update_fields=["brief", "patterns"])


class Migration(migrations.Migration):
    dependencies = [("capture", "0002_actions")]

    operations = [
        migrations.AddField("template", "patterns", models.JSONField(default=dict)),
        migrations.RunPython(bring_up_to_date, migrations.RunPython.noop),
    ]
