from django.apps import AppConfig


class SessionsConfig(AppConfig):
    name = "xyglue_apps.sessions"
    label = "conversations"
