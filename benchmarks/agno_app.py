"""Agno's AgentOS with history and storage on. It runs in Agno's own environment."""

import os

from agno.agent import Agent
from agno.db.mysql import AsyncMySQLDb
from agno.models.openai.like import OpenAILike
from agno.os import AgentOS

agent = Agent(
    id="mock",
    model=OpenAILike(id="mock", api_key="mock", base_url=os.environ["MOCK_URL"]),
    db=AsyncMySQLDb(db_url=os.environ["MYSQL_URL"], db_schema="agno"),
    add_history_to_context=True,
    num_history_runs=10,
    telemetry=False,
)
app = AgentOS(agents=[agent], telemetry=False).get_app()
