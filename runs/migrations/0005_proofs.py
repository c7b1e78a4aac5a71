from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0004_queue_and_workers"),
    ]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="proof",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="grade",
            field=models.CharField(blank=True, default="", max_length=8),
        ),
        migrations.AddField(
            model_name="run",
            name="is_proof",
            field=models.BooleanField(default=False),
        ),
    ]
