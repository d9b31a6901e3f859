"""`{{name}}` in a system prompt."""

import re
from collections.abc import Mapping

from agents.config import AgentConfig
from hub.base.errors import Refusal

_PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}")


def system_prompt(config: AgentConfig, values: Mapping[str, str]) -> str:
    """Fill in the variables in one pass, so that a value is never read as a template.

    Other braces stay as they are.
    """
    if missing := [name for name in config.variables if name not in values]:
        message = f"variables: this agent needs {', '.join(missing)}"
        raise Refusal(400, "missing_variable", message, field=f"variables.{missing[0]}")
    return _PLACEHOLDER.sub(
        lambda match: values[match[1]] if match[1] in config.variables else match[0],
        config.system_prompt,
    )
