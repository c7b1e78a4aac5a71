from django.urls import path

from xyglue_apps.learning.web import views

urlpatterns = [
    path("templates/", views.library, name="templates"),
    path("templates/<int:template_id>/", views.template, name="template"),
    path("insights/", views.insights, name="insights"),
]
