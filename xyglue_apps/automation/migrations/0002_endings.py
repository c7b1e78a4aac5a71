from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("away", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="firing",
            name="ending",
            field=models.CharField(blank=True, default="", max_length=12),
        ),
        migrations.AddIndex(
            model_name="firing",
            index=models.Index(
                condition=models.Q(("ending", ""), _negated=True),
                fields=["id"],
                name="firing_to_end",
            ),
        ),
    ]
