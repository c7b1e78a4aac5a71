from django.apps import AppConfig


class AutomationConfig(AppConfig):
    name = "xyglue_apps.automation"
    label = "away"
