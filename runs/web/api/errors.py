"""Every error of the API has one shape."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import DataError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Schema
from ninja.errors import HttpError, ValidationError

from runs.web.statuses import status_for
from xyglue_core.errors import ConflictError, XyglueError, without_secrets
from xyglue_core.limits import MAX_BRIEF_BYTES

_CODES = {
    400: "bad_request",
    401: "unauthorized",
    404: "not_found",
    409: "conflict",
    413: "too_large",
    422: "invalid",
}
_ANY_ROUTES_ERRORS = (400, 401, 403, 404, 409, 413, 422, 503)


class Problem(Schema):
    code: str
    detail: str
    # The files that stopped an apply or an undo.
    files: list[str] = []


def error_response(
    status: int, detail: str, *, files: Sequence[str] = (), headers: dict[str, str] | None = None
) -> HttpResponse:
    code = _CODES.get(status) or HTTPStatus(status).name.lower()
    body = {"code": code, "detail": without_secrets(detail), "files": list(files)}
    return JsonResponse(body, status=status, headers=headers)


def describe_errors(schema: dict[str, Any]) -> None:
    """Any route can be refused, so each says so in the OpenAPI schema without asking for it."""
    schema["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in schema["paths"].values():
        for operation in operations.values():
            for status in _ANY_ROUTES_ERRORS:
                described = {"description": HTTPStatus(status).phrase, "content": content}
                operation["responses"].setdefault(status, described)


def add_error_handlers(api: NinjaAPI) -> None:
    @api.exception_handler(XyglueError)
    def refused(request: HttpRequest, error: XyglueError) -> HttpResponse:
        files = error.files if isinstance(error, ConflictError) else []
        return error_response(status_for(error), str(error), files=files)

    @api.exception_handler(ValidationError)
    def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
        problems = []
        for problem in error.errors[:3]:
            # The place starts with where it was sent and, for a body, the argument's name.
            place = problem["loc"][2 if problem["loc"][0] == "body" else 1 :] or ["body"]
            problems.append(f"{'.'.join(map(str, place))}: {problem['msg']}")
        return error_response(422, "; ".join(problems))

    @api.exception_handler(HttpError)
    def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
        # Whatever goes wrong in reading a body, ninja only says that something did.
        match cause := error.__cause__:
            case XyglueError():
                return refused(request, cause)
            case ValueError():
                return error_response(400, f"The body is not JSON: {cause}.")
        return error_response(error.status_code, f"{error}.")

    @api.exception_handler(DataError)
    def unstorable(request: HttpRequest, error: DataError) -> HttpResponse:
        """PostgreSQL holds a value to its column's size, where SQLite does not."""
        reason = str(error).partition("\n")[0]
        return error_response(422, f"The database cannot hold a value that was sent: {reason}.")

    @api.exception_handler(Http404)
    def missing(request: HttpRequest, error: Http404) -> HttpResponse:
        return error_response(404, f"There is nothing at {request.path_info}.")

    @api.exception_handler(RequestDataTooBig)
    def too_large(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
        limit = MAX_BRIEF_BYTES // 2**20
        return error_response(413, f"The request is too large. A Brief's limit is {limit} MB.")
