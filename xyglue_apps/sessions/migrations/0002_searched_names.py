from typing import Any

from django.db import migrations, models

from xyglue_core.agents.sessions.words import folded


def fold_names(apps: Any, editor: Any) -> None:
    conversations = apps.get_model("conversations", "Conversation").objects
    for pk, agent, name in list(conversations.values_list("pk", "agent", "name")):
        conversations.filter(pk=pk).update(words=folded(f"{agent}/{name}"))


class Migration(migrations.Migration):
    dependencies = [("conversations", "0001_initial")]

    operations = [
        migrations.AddField("conversation", "words", models.TextField(default="")),
        migrations.RunPython(fold_names, migrations.RunPython.noop),
    ]
