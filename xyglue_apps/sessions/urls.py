from django.urls import path

from xyglue_apps.sessions import views

urlpatterns = [
    path("sessions/", views.sessions, name="sessions"),
    path("sessions/<int:pk>/", views.session, name="session"),
    path("sessions/<int:pk>/delete/", views.delete, name="session-delete"),
]
