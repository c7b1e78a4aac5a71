"""The [assistant] and [telegram] tables of `config.toml`."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, field_validator

from xyglue_apps.automation.schedules.timing import clean_zone
from xyglue_core.config import load_section
from xyglue_core.errors import quoted
from xyglue_core.hand_written import AnyCase, HandWritten, Name
from xyglue_core.home import data_folder

TELEGRAM_TOKEN = "XYGLUE_TELEGRAM_TOKEN"
# The name of the lock that the one polling process holds.
TELEGRAM_JOB = "telegram"

# Each may do all that those before it may.
Tier = Literal["read", "start", "approve", "apply"]
TIERS: tuple[Tier, ...] = get_args(Tier)


def reaches(tier: Tier, needed: Tier) -> bool:
    return TIERS.index(tier) >= TIERS.index(needed)


class Tiers(HandWritten):
    terminal: Annotated[Tier, AnyCase] = "apply"
    dashboard: Annotated[Tier, AnyCase] = "apply"
    api: Annotated[Tier, AnyCase] = "apply"
    telegram: Annotated[Tier, AnyCase] = "approve"


class AssistantConfig(HandWritten):
    model: Name | None = None
    # For each message. The runs that it starts have budgets of their own.
    budget: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1.0
    folder: Name | None = None
    timezone: Name | None = None
    tiers: Tiers = Tiers()

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        return clean_zone(name)

    @field_validator("folder")
    @classmethod
    def _means_the_same_in_every_process(cls, folder: str) -> str:
        if not folder.startswith(("/", "~")):
            raise ValueError(f"{quoted(folder)} should be a path that starts with / or ~")
        return folder


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


class TelegramConfig(HandWritten):
    chats: Annotated[list[int], BeforeValidator(_one_or_more)] = []
    api_url: Name = "https://api.telegram.org"

    @field_validator("api_url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        if not url.lower().startswith(("https://", "http://")):
            raise ValueError("should start with https:// or http://")
        return url.rstrip("/")


def assistant_config() -> AssistantConfig:
    return load_section(data_folder(), "assistant", AssistantConfig)


def telegram_config() -> TelegramConfig:
    return load_section(data_folder(), "telegram", TelegramConfig)
