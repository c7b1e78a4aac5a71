"""New names in Python. The tables keep theirs."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("away", "0002_endings")]

    operations = [
        migrations.AlterModelTable("Duty", "away_duty"),
        migrations.RenameModel("Duty", "JobLock"),
        migrations.AlterModelTable("Line", "away_line"),
        migrations.RenameModel("Line", "HistoryLine"),
        migrations.AlterModelOptions("JobLock", {}),
    ]
