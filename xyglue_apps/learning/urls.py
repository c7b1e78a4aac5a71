from django.urls import path

from xyglue_apps.learning.web import memory_page, views

urlpatterns = [
    path("templates/", views.library, name="templates"),
    path("templates/<int:template_id>/", views.template, name="template"),
    path("insights/", views.insights, name="insights"),
    path("memory/", memory_page.memory, name="memory"),
    path("memory/add/", memory_page.add, name="memory-add"),
    path("memory/<int:entry_id>/<slug:action>/", memory_page.change, name="memory-change"),
]
