from django.urls import path

from xyglue_apps.automation.web import assistant, schedules

urlpatterns = [
    path("schedules/", schedules.library, name="schedules"),
    path("schedules/preview/", schedules.preview, name="schedule-preview"),
    path("schedules/<int:number>/", schedules.page, name="schedule"),
    path("assistant/", assistant.page, name="assistant"),
    path("assistant/latest/", assistant.latest, name="assistant-latest"),
]
