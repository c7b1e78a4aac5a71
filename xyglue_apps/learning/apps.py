from django.apps import AppConfig


class LearningConfig(AppConfig):
    name = "xyglue_apps.learning"
    label = "capture"
    verbose_name = "Library"
