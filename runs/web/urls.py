from django.urls import include, path

from runs.web.live.consumers import AttentionConsumer, BoardConsumer, RunConsumer
from runs.web.views import actions, downloads, editor, home, memory, run, settings

_of_a_run = [
    path("", run.page, name="run"),
    path("regions/<slug:name>/", run.region, name="run-region"),
    path("changes/", run.changes, name="run-changes"),
    path("approve/", actions.approve, name="run-approve"),
    path("read/", run.brief, name="run-read"),
    path("find/", run.find, name="run-find"),
    path("edit/", editor.edit, name="run-edit"),
    path("rethink/", actions.rethink, name="run-rethink"),
    path("restore/", actions.restore, name="run-restore"),
    path("model/", actions.model, name="run-model"),
    path("reject/", actions.reject, name="run-reject"),
    path("follow/", actions.follow, name="run-follow"),
    path("delete/", actions.delete, name="run-delete"),
    path("answer/", actions.answer, name="run-answer"),
    path("cancel/", actions.cancel, name="run-cancel"),
    path("resume/", actions.resume, name="run-resume"),
    path("apply/", actions.apply, name="run-apply"),
    path("deliver/", actions.deliver, name="run-deliver"),
    path("amend/", actions.amend, name="run-amend"),
    path("undo/", actions.undo, name="run-undo"),
    path("patch/", downloads.patch, name="run-patch"),
    path("archive/", downloads.archive, name="run-archive"),
    path("brief/", downloads.brief, name="run-brief"),
    path("output/", downloads.output, name="run-output"),
]

urlpatterns = [
    path("", home.page, name="home"),
    path("board/", home.board, name="board"),
    path("board/needs-you/", home.needs_you, name="board-needs-you"),
    path("needs-you/", home.needs_you_page, name="needs-you"),
    path("folders/", home.folders, name="folders"),
    path("settings/", settings.page, name="settings"),
    path("memory/", memory.memory, name="memory"),
    path("memory/add/", memory.add, name="memory-add"),
    path("memory/<int:entry_id>/<slug:action>/", memory.change, name="memory-change"),
    path("runs/<str:reference>/", include(_of_a_run)),
]

socket_patterns = [
    path("ws/attention/", AttentionConsumer.as_asgi()),
    path("ws/runs/", BoardConsumer.as_asgi()),
    path("ws/runs/<str:reference>/", RunConsumer.as_asgi()),
]
