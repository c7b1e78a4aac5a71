import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Forgotten",
            fields=[
                ("key", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("by", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="GroundRecord",
            fields=[
                ("run_id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("goal", models.TextField()),
                ("domain", models.TextField()),
                ("status", models.CharField(max_length=12)),
                ("verified", models.BooleanField(default=False)),
                ("path_used", models.CharField(blank=True, max_length=1)),
                ("error", models.TextField(blank=True)),
                ("benchmark", models.JSONField(default=dict)),
                ("constraints", models.JSONField(default=list)),
                ("paths", models.JSONField(default=list)),
                ("heal_count", models.PositiveIntegerField(default=0)),
                ("heals", models.JSONField(default=list)),
                ("seconds", models.FloatField(default=0)),
                ("model_calls", models.PositiveIntegerField(default=0)),
                ("cost_usd", models.FloatField(null=True)),
                ("calls_saved", models.PositiveIntegerField(default=0)),
                ("usd_saved", models.FloatField(null=True)),
                (
                    "finished_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scope", models.CharField(max_length=8)),
                ("owner", models.CharField(blank=True, max_length=200)),
                ("folder", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("key", models.CharField(max_length=32, unique=True)),
                ("accepted", models.BooleanField(default=False)),
                ("source_run", models.CharField(blank=True, max_length=32)),
                ("reason", models.TextField(blank=True)),
                ("added_by", models.TextField()),
                ("accepted_by", models.TextField(blank=True)),
                ("edited_by", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "indexes": [models.Index(fields=["accepted", "scope", "owner"], name="memory_of")],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("topic", models.CharField(max_length=12)),
                ("subject", models.CharField(max_length=200)),
                ("label", models.CharField(blank=True, max_length=200)),
                ("path", models.CharField(blank=True, max_length=1)),
                ("runs", models.PositiveIntegerField(default=0)),
                ("wins", models.PositiveIntegerField(default=0)),
                ("heals", models.PositiveIntegerField(default=0)),
                ("healed_runs", models.PositiveIntegerField(default=0)),
                ("healed_successes", models.PositiveIntegerField(default=0)),
                ("model_calls", models.PositiveIntegerField(default=0)),
                ("cost_usd", models.FloatField(default=0)),
                ("unpriced_runs", models.PositiveIntegerField(default=0)),
                ("calls_saved", models.PositiveIntegerField(default=0)),
                ("usd_saved", models.FloatField(default=0)),
            ],
            options={
                "indexes": [models.Index(fields=["topic", "-wins"], name="tally_most_wins")],
                "constraints": [
                    models.UniqueConstraint(fields=("topic", "subject", "path"), name="one_tally")
                ],
            },
        ),
        migrations.CreateModel(
            name="Template",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("goal", models.TextField()),
                ("domain", models.TextField()),
                ("stack", models.TextField(blank=True)),
                ("path", models.CharField(max_length=1)),
                ("label", models.TextField(blank=True)),
                ("playbook", models.TextField(blank=True)),
                ("shape", models.CharField(db_index=True, max_length=32)),
                ("fingerprint", models.CharField(max_length=32, unique=True)),
                ("exact", models.CharField(max_length=32)),
                ("memory", models.CharField(blank=True, default="", max_length=32)),
                ("values", models.JSONField(default=list)),
                ("slots", models.JSONField(default=list)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("candidate", "Candidate"),
                            ("needs_review", "Needs review"),
                            ("promoted", "Proven"),
                            ("rejected", "Rejected"),
                            ("retired", "Retired"),
                        ],
                        default="candidate",
                        max_length=12,
                    ),
                ),
                ("streak", models.PositiveIntegerField(default=0)),
                ("needed", models.PositiveIntegerField(default=3)),
                ("model_checked", models.BooleanField(default=False)),
                ("promoted_by", models.TextField(blank=True)),
                ("setbacks_in_a_row", models.PositiveIntegerField(default=0)),
                ("folder", models.TextField(blank=True)),
                ("first_calls", models.PositiveIntegerField(default=0)),
                ("first_cost_usd", models.FloatField(null=True)),
                ("calls_saved", models.PositiveIntegerField(default=0)),
                ("usd_saved", models.FloatField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("files", models.JSONField(default=dict)),
                ("brief", models.JSONField()),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("needed__gte", 2),
                            models.Q(
                                models.Q(
                                    ("status__in", ["needs_review", "promoted"]), _negated=True
                                ),
                                ("streak__gte", models.F("needed")),
                                _connector="OR",
                            ),
                        ),
                        name="promoted_only_when_proven",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Recording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("place", models.CharField(max_length=32)),
                ("start_tree", models.CharField(max_length=64)),
                ("steps", models.JSONField()),
                (
                    "template",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recordings",
                        to="capture.template",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("template", "place"), name="one_recording")
                ],
            },
        ),
        migrations.CreateModel(
            name="Validation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run_id", models.CharField(blank=True, db_index=True, max_length=32)),
                ("run_deleted", models.BooleanField(default=False)),
                ("by", models.TextField(blank=True)),
                ("what", models.CharField(max_length=12)),
                ("effect", models.CharField(blank=True, max_length=12)),
                ("quality", models.FloatField(null=True)),
                ("streak", models.PositiveIntegerField(default=0)),
                ("detail", models.TextField(blank=True)),
                ("model_calls", models.PositiveIntegerField(default=0)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "template",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="history",
                        to="capture.template",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=("template", "run_id"),
                        name="a_run_counts_once",
                    )
                ],
            },
        ),
    ]
