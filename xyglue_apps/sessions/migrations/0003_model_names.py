"""New names in Python. The tables keep theirs."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("conversations", "0002_searched_names")]

    operations = [
        migrations.AlterModelTable("Entry", "conversations_entry"),
        migrations.RenameModel("Entry", "SessionMessage"),
    ]
