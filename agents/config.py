"""What an agent's `configs` may hold. Admin and the pipeline both check it here."""

import difflib
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from hub.base.errors import problems
from hub.base.jsonstream import why_not_storable
from vendors.types import Options, Reasoning

VENDOR_NAME = r"^[a-z][a-z0-9_-]{0,63}$"
DEFAULT_HISTORY_ROUNDS = 10

Approver = Literal["user", "staff"]


class ModelChoice(BaseModel):
    vendor: Annotated[str, Field(pattern=VENDOR_NAME)]
    model: Annotated[str, Field(pattern=r"^\S+$", max_length=255)]


def _not_echo(choice: ModelChoice) -> ModelChoice:
    if choice.vendor == "echo":
        raise ValueError("echo is not a model, so it cannot stand in for one")
    return choice


class AgentConfig(ModelChoice):
    # Unknown keys are kept, for a team's own pipeline steps to read.
    model_config = ConfigDict(extra="allow", strict=True, allow_inf_nan=False)

    fallbacks: list[Annotated[ModelChoice, AfterValidator(_not_echo)]] = Field([], max_length=10)
    system_prompt: str = ""
    variables: list[Annotated[str, Field(pattern=r"^\w+$", max_length=64)]] = []
    greeting: str = ""
    suggested_questions: list[str] = Field([], max_length=20)
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    reasoning: Reasoning | None = None
    history_rounds: Annotated[int, Field(ge=0, le=1000)] = DEFAULT_HISTORY_ROUNDS
    auto_title: bool = False
    long_memory: bool = False
    attachments: bool = True
    web_pages: bool = True
    material_tokens: Annotated[int, Field(ge=100, le=2_000_000)] = 32_000
    skills: list[str] = []
    knowledge_bases: list[str] = []
    knowledge_passages: Annotated[int, Field(ge=1, le=50)] = 5
    tools: list[str] = Field([], max_length=128)
    tool_approval: dict[str, Approver] = {}
    max_tool_steps: Annotated[int, Field(ge=1, le=50)] = 8

    @property
    def options(self) -> Options:
        return Options(self.temperature, self.top_p, self.max_tokens, self.reasoning)


def config_problems(configs: Any) -> list[tuple[str, str]]:
    try:
        AgentConfig.model_validate(configs)
    except ValidationError as error:
        return problems(error)
    problem = why_not_storable(configs)
    return [("", problem)] if problem else []


def meant_key(key: str) -> str | None:
    """Return the known key that this one looks like a misspelling of.

    A known key with a suffix, such as `greeting_en`, is not a misspelling.
    """
    known = {_letters(name): name for name in AgentConfig.model_fields}
    if key in known.values() or key.startswith(tuple(f"{name}_" for name in known.values())):
        return None
    letters = _letters(key)
    swapped = [each for each in known if sorted(each) == sorted(letters)]
    close = swapped or difflib.get_close_matches(letters, known, n=1, cutoff=0.86)
    return known[close[0]] if close else None


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


def shown_to_users(configs: Any) -> dict[str, Any]:
    config = AgentConfig.model_construct() if config_problems(configs) else AgentConfig(**configs)
    return {
        name: getattr(config, name)
        for name in ("greeting", "suggested_questions", "variables", "attachments", "web_pages")
    }
