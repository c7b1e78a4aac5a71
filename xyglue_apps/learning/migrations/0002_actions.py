import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("capture", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Action",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("by", models.TextField()),
                ("what", models.TextField()),
                ("detail", models.TextField(blank=True)),
                ("kind", models.CharField(max_length=20)),
                ("key", models.TextField(blank=True)),
                ("name", models.TextField(blank=True)),
            ],
        ),
    ]
