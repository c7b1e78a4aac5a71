from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0007_deliveries"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="cancelled_by",
            field=models.TextField(blank=True, default=""),
        ),
    ]
