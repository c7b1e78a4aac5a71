"""The REST API. Each app brings a router."""

import json
from typing import Any

from django.http import HttpRequest
from ninja import NinjaAPI, Swagger
from ninja.openapi.schema import OpenAPISchema
from ninja.parser import Parser
from ninja.renderers import BaseRenderer
from ninja.security import HttpBearer
from pydantic_core import to_json

from healing.web.api import router as patterns_router
from runs.web.api.errors import add_error_handlers, describe_errors
from runs.web.api.learning import router as learning_router
from runs.web.api.memory import router as memory_router
from runs.web.api.routes import router as runs_router
from xyglue_apps.automation.web.api import router as schedules_router
from xyglue_apps.learning.web.api import router as templates_router
from xyglue_apps.team.api import router as team_router
from xyglue_core.errors import InputError


class Token(HttpBearer):
    """For the schema. The middleware has checked the token, and found its account."""

    def authenticate(self, request: HttpRequest, token: str) -> str | None:
        return request.user.get_username() or None


class WholeCharacters(Parser):
    """JSON can spell half a character, which no database or file name can hold."""

    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        body = super().parse_body(request)
        for name, value in body.items() if isinstance(body, dict) else ():
            try:
                json.dumps([name, value], ensure_ascii=False).encode()
            except UnicodeError:
                raise InputError(f"{name!a:.60} holds half of a surrogate pair.") from None
        return body


class AsTheSdkWritesIt(BaseRenderer):
    """Django's encoder would cut times short, so that they differed from `to_dict()`."""

    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data)


class Api(NinjaAPI):
    def get_root_path(self, path_params: dict[str, Any]) -> str:
        """Without the session's path, which would end up in every example that is copied."""
        return "/api/"

    def get_openapi_schema(self, *args: Any, **kwargs: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(*args, **kwargs)
        describe_errors(schema)
        return schema


api = Api(
    title="XYGLUE",
    version="1",
    description="Authorize asks for a token: from your account's page, or from `xyglue token`.",
    auth=Token(),
    parser=WholeCharacters(),
    renderer=AsTheSdkWritesIt(),
    docs=Swagger(settings={"validatorUrl": None}),
    urls_namespace="api",
)
add_error_handlers(api)
api.add_router("", runs_router)
api.add_router("", learning_router)
api.add_router("", templates_router)
api.add_router("", patterns_router)
api.add_router("", memory_router)
api.add_router("", schedules_router)
api.add_router("", team_router)
