"""A role: instructions in `roles/NAME.md`, and perhaps a model to follow them."""

from collections.abc import Sequence
from dataclasses import dataclass

from xyglue_core.errors import InputError, did_you_mean
from xyglue_core.guidance.documents import Documents
from xyglue_core.models.selection import resolve_models
from xyglue_core.models.specs import is_installed_agent

_PLACE = "roles"


@dataclass(frozen=True)
class ProjectRole:
    file: str
    instructions: str
    model: str = ""

    def shape(self, system: str) -> str:
        """The system prompt, with the role after it."""
        if not self.instructions:
            return system
        return (
            f"{system}\n\n# Your role in this project ({self.file})\n\n{self.instructions}".strip()
        )

    def models(self, chosen: Sequence[str]) -> list[str]:
        """The failover order: the role's model if it may be used, then those the user chose."""
        if not self.model or self.refusal(chosen):
            return list(chosen)
        return list(dict.fromkeys([self.model, *chosen]))

    def key(self, chosen: Sequence[str], api_key: str | None) -> str | None:
        return key_for(self.models(chosen), chosen, api_key)

    def refusal(self, chosen: Sequence[str]) -> str:
        """Why its model is not used, if it is not. A project cannot choose who sees the code."""
        if not self.model or _recipient(self.model) in map(_recipient, chosen):
            return ""
        return (
            f"{self.file} asks for {self.model}, which is not used: it would send your code to a "
            "provider that you did not choose. To allow it, add it to your models."
        )


def key_for(models: Sequence[str], chosen: Sequence[str], api_key: str | None) -> str | None:
    """A key given in code goes to the first model's provider, so that must be the same one."""
    called = ([s for s in specs if not is_installed_agent(s)] for specs in (chosen, models))
    firsts = {specs[0].partition(":")[0] if specs else "anthropic" for specs in called}
    return api_key if len(firsts) < 2 else None


def find_role(documents: Documents, name: str) -> ProjectRole | None:
    """Only the file that is asked for is read, so another tool's `roles/` does no harm."""
    try:
        file = documents.find(_PLACE, f"{name.strip()}.md")
    except InputError:
        return None
    if file is None:
        return None
    document = documents.document(file, ("model",))
    written = document.fields.get("model", "")
    try:
        models = resolve_models([written]) if written.strip(", ") not in ("", "inherit") else []
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if len(models) > 1:
        raise InputError(f"{file}: `model` should name one model.")
    if not (models or document.body):
        raise InputError(f"{file} holds neither instructions nor a model.")
    return ProjectRole(file, document.body, *models)


def no_such_role(documents: Documents, name: str) -> InputError:
    files = [file.lower() for file in documents.names_in(_PLACE)]
    hint = did_you_mean(name, [file.removesuffix(".md") for file in files if file.endswith(".md")])
    return InputError(
        f"There is no role {name!r:.80}: the folder has no roles/{name:.80}.md.{hint}"
    )


def _recipient(spec: str) -> tuple[str, str]:
    """Who receives the prompts. Behind some providers, the model's name decides that."""
    provider, _, model = spec.lower().partition(":")
    if provider in ("openrouter", "acp"):
        return provider, model
    if provider == "ollama":
        return provider, "cloud" if model.endswith("cloud") else "local"
    return provider, ""
