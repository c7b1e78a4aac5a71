"""The routes under /api/runs. An id may be a unique prefix."""

from typing import Any, Literal

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja import HeaderEx, P, QueryEx, Router, Status

from runs.actions import results
from runs.doctor import examine, shown_settings
from runs.journal.reading import events_of, find_run
from runs.models import Run
from runs.result import result_of, results_of
from runs.run_object import RunResult
from runs.web.api.schemas import (
    Amendment,
    Approval,
    BriefEdit,
    ChangeList,
    Destination,
    EventList,
    ModelChoice,
    NewProof,
    NewRun,
    OtherWaiting,
    PermissionAnswer,
    Rejection,
    Restoration,
    Rethink,
    RunList,
    Settings,
    Waiting,
)
from runs.web.api.stream import server_sent_events
from runs.web.live.tail import streamed
from runs.web.presenters.attention import Attention
from runs.web.presenters.folders import Folders, folders_at
from runs.web.presenters.listing import Show, matches_of, newest_runs
from runs.web.presenters.output import Matches, log_of, search_output
from runs.web.views.common import service_for
from runs.worker import server_runtime
from xyglue_core.brief.files import ExportFormat, brief_from_data
from xyglue_core.proof.markdown import proof_as_markdown
from xyglue_core.proof.model import Proof

_DIFF = "text/x-diff; charset=utf-8"
_LARGEST = 2**31 - 1

router = Router(tags=["runs"])


def _file(*media_types: str) -> dict[str, Any]:
    content = {
        name: {"schema": {"type": "object" if name.endswith(("json", "yaml")) else "string"}}
        for name in media_types
    }
    return {"responses": {200: {"description": "OK", "content": content}}}


@router.post("/runs", response={201: RunResult})
def start_run(request: HttpRequest, body: NewRun) -> Status[RunResult]:
    """Answers at once, while the work goes on."""
    options = dict(body)
    if body.brief is not None:
        options["brief"] = brief_from_data(body.brief)
    return Status(201, result_of(service_for(request).start(**options)))


@router.post("/proofs", response={201: RunResult})
def start_proof(request: HttpRequest, body: NewProof) -> Status[RunResult]:
    """Answers once the change is captured. Follow it as a run, whose `proof` is set at the end."""
    given = dict(body)
    if body.diff is not None:
        given["diff"] = body.diff.encode(errors="replace")
    return Status(201, result_of(service_for(request).prove(**given)))


@router.get("/runs/{id}/proof", response=Proof, openapi_extra=_file("text/markdown"))
def get_proof(
    request: HttpRequest,
    id: str,
    path: str | None = None,
    format: Literal["json", "markdown"] = "json",
) -> Proof | HttpResponse:
    """Of `path`, else of the winning path, else of the last."""
    run = find_run(id)
    proof = results.proof_of(run, path)
    if format == "json":
        return proof
    return HttpResponse(proof_as_markdown(proof, run.goal), "text/markdown; charset=utf-8")


@router.get("/runs", response=RunList)
def list_runs(
    request: HttpRequest,
    limit: QueryEx[int, P(ge=1, le=100)] = 20,
    offset: QueryEx[int, P(ge=0, le=_LARGEST)] = 0,
    show: Show = "all",
    q: str = "",
) -> HttpResponse:
    """Every process's runs, newest first. `q` is words to find, or the start of an id."""
    runs = newest_runs(show, matches_of(q))
    items = results_of(runs[offset : offset + limit])
    # Already checked. Ninja would check every Brief a second time.
    listed = RunList(items=items, count=runs.count()).model_dump_json()
    return HttpResponse(listed, "application/json")


@router.get("/runs/{id}", response=RunResult)
def get_run(request: HttpRequest, id: str) -> RunResult:
    return result_of(find_run(id))


@router.delete("/runs/{id}", response={204: None})
def delete_run(request: HttpRequest, id: str, force: bool = False) -> Status[None]:
    """409 for a live run and, without `force`, for a result that was never applied."""
    service_for(request).delete(id, force=force)
    return Status(204, None)


@router.get(
    "/runs/{id}/events",
    response=EventList,
    openapi_extra=_file("text/event-stream"),
)
def get_events(
    request: HttpRequest,
    id: str,
    after: QueryEx[int, P(ge=0, le=_LARGEST)] = 0,
    limit: QueryEx[int, P(ge=1, le=5000)] = 1000,
    last_event_id: HeaderEx[int, P(ge=0, le=_LARGEST, alias="Last-Event-ID")] = 0,
) -> EventList | StreamingHttpResponse:
    """JSON, or server-sent events with `Accept: text/event-stream`."""
    run, after = find_run(id), max(after, last_event_id)
    if "text/event-stream" in request.headers.get("Accept", ""):
        events, unbuffered = server_sent_events(run, after), {"X-Accel-Buffering": "no"}
        return StreamingHttpResponse(events, "text/event-stream", headers=unbuffered)
    items = events_of(run.pk, after, limit=limit)
    after = items[-1].seq if items else after
    return EventList(items=items, after=after, more=after < run.last_seq)


@router.get("/runs/{id}/diff", openapi_extra=_file("text/x-diff"))
def get_diff(
    request: HttpRequest, id: str, path: str | None = None, step: str | None = None
) -> HttpResponse:
    """A patch that `git apply` takes: of `path`, else of the winning path, else of the last."""
    run = find_run(id)
    if step is None:
        return HttpResponse(results.diff_of(run, path), _DIFF)
    return HttpResponse(results.step_diff(run, _path_of(run, path), step), _DIFF)


@router.get("/runs/{id}/changes", response=ChangeList)
def list_changes(
    request: HttpRequest, id: str, path: str | None = None, step: str | None = None
) -> ChangeList:
    """The files of the same diff."""
    run = find_run(id)
    if step is None:
        return ChangeList(items=results.changes_of(run, path))
    return ChangeList(items=results.step_changes(run, _path_of(run, path), step))


def _path_of(run: Run, path: str | None) -> str:
    return path or results.attempt_of(run).path


@router.get("/runs/{id}/output", openapi_extra=_file("text/plain"))
def get_output(request: HttpRequest, id: str) -> StreamingHttpResponse:
    """All the output so far, without colours."""
    return StreamingHttpResponse(streamed(log_of(find_run(id))), "text/plain; charset=utf-8")


@router.get("/runs/{id}/output/matches", response=Matches)
def find_in_output(request: HttpRequest, id: str, q: str) -> Matches:
    """The lines of output that hold the text `q`, in any case."""
    return search_output(find_run(id), q)


@router.get("/runs/{id}/archive", openapi_extra=_file("application/zip"))
def get_archive(request: HttpRequest, id: str, path: str | None = None) -> HttpResponse:
    return HttpResponse(results.archive_of(find_run(id), path), "application/zip")


@router.get(
    "/runs/{id}/brief",
    openapi_extra=_file("application/yaml", "application/json"),
)
def export_brief(request: HttpRequest, id: str, format: ExportFormat = "yaml") -> HttpResponse:
    kind = "text/markdown; charset=utf-8" if format == "markdown" else f"application/{format}"
    return HttpResponse(results.export_brief(find_run(id), format), kind)


@router.post("/runs/{id}/approve", response=RunResult)
def approve_run(request: HttpRequest, id: str, body: Approval = Approval()) -> RunResult:  # noqa: B008
    return result_of(service_for(request).approve(id, **dict(body)))


@router.patch("/runs/{id}/brief", response=RunResult)
def edit_brief(request: HttpRequest, id: str, body: BriefEdit) -> RunResult:
    """A change makes a new revision, which waits for approval."""
    return result_of(service_for(request).edit(id, **dict(body)))


@router.post("/runs/{id}/rethink", response=RunResult)
def think_again(request: HttpRequest, id: str, body: Rethink = Rethink()) -> RunResult:  # noqa: B008
    """Answers at once. The next revision is made with no template."""
    return result_of(service_for(request).rethink(id, **dict(body)))


@router.post("/runs/{id}/restore", response=RunResult)
def restore_brief(request: HttpRequest, id: str, body: Restoration) -> RunResult:
    """The next revision is a copy of an earlier one."""
    return result_of(service_for(request).restore(id, **dict(body)))


@router.post("/runs/{id}/model", response=RunResult)
def choose_model(request: HttpRequest, id: str, body: ModelChoice) -> RunResult:
    """The model that a waiting Brief's `agent` steps will use."""
    return result_of(service_for(request).choose_model(id, body.model))


@router.post("/runs/{id}/reject", response=RunResult)
def reject_brief(request: HttpRequest, id: str, body: Rejection = Rejection()) -> RunResult:  # noqa: B008
    return result_of(service_for(request).reject(id, **dict(body)))


@router.post("/runs/{id}/answer", response=RunResult)
def answer_question(request: HttpRequest, id: str, body: PermissionAnswer) -> RunResult:
    return result_of(
        service_for(request).answer(id, body.decision, question=body.id, reason=body.reason)
    )


@router.post("/runs/{id}/cancel", response=RunResult)
def cancel_run(request: HttpRequest, id: str) -> RunResult:
    return result_of(service_for(request).cancel(id))


@router.post("/runs/{id}/resume", response=RunResult)
def resume_run(request: HttpRequest, id: str) -> RunResult:
    return result_of(service_for(request).resume(id))


@router.post("/runs/{id}/apply", response=RunResult)
def apply_run(request: HttpRequest, id: str, body: Destination = Destination()) -> RunResult:  # noqa: B008
    """To a folder, or as a branch or a pull request, of which `delivery` then tells."""
    return result_of(service_for(request).apply(id, **dict(body)))


@router.post("/runs/{id}/amend", response={201: RunResult})
def amend_run(request: HttpRequest, id: str, body: Amendment) -> Status[RunResult]:
    """Answers at once with the follow-up, which proves the whole change again."""
    return Status(201, result_of(service_for(request).amend(id, **dict(body))))


@router.post("/runs/{id}/undo", response=RunResult)
def undo_run(request: HttpRequest, id: str) -> RunResult:
    return result_of(service_for(request).undo(id))


@router.get("/needs-you", response=Waiting)
def list_what_waits(request: HttpRequest) -> Waiting:
    """What waits for a person: the newest 50 of each kind."""
    waiting = Attention()
    return Waiting(
        runs=[entry.run.pk for entry in waiting.runs],
        patterns=[pattern["key"] for pattern in waiting.patterns],
        templates=[template["pk"] for template in waiting.templates],
        others=[OtherWaiting(**entry._asdict()) for entry in waiting.added],
    )


@router.get("/settings", response=Settings)
def get_settings(request: HttpRequest) -> Settings:
    """What this server has to work with, and the defaults of a new run. No key is among them."""
    config = server_runtime().config
    return Settings(findings=examine(config), defaults=shown_settings(config))


@router.get("/folders", response=Folders)
def list_folders(request: HttpRequest, at: str = "") -> Folders:
    """What the folder picker shows. By default, the folder that the server started in."""
    return folders_at(at)
