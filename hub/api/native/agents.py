from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from pydantic import BaseModel, Field, SkipValidation, StrictBool
from rest_framework.request import Request

from agents import editing
from agents.access import access_agent, agents_of, missing_setup_of_each
from agents.config import AgentConfig, shown_to_users
from agents.models import AgentInfo
from hub.api.bodies import Id
from hub.api.native.paging import Page, Paging
from hub.api.schema import documented
from hub.api.views import ApiView, json_response
from hub.base.database import atomically
from hub.base.errors import invalid

_PUBLIC = "Whether a user token that names no agents reaches it."


class Agent(BaseModel):
    agent_id: str
    name: str
    details: str
    public: bool = Field(description=_PUBLIC)
    greeting: str
    suggested_questions: list[str]
    variables: list[str] = Field(description="The names that a chat must fill.")
    attachments: bool
    web_pages: bool
    ready: bool
    lacks: str | None = Field(description="Why it is not ready.")
    version: int
    configs: dict[str, Any] | None = Field(None, description="Left out for a user token.")


class AgentPage(Page[Agent]):
    pass


class AgentChange(BaseModel):
    name: str | None = None
    details: str | None = None
    public: StrictBool | None = Field(None, description=_PUBLIC)
    configs: dict[str, Any] = Field(
        {}, description="The keys to change. Null removes one.", examples=[{"temperature": 0.2}]
    )


class NewAgent(BaseModel):
    agent_id: Id = Field(examples=["helper"])
    name: str = Field(examples=["Helper"])
    details: str = ""
    public: StrictBool = Field(False, description=_PUBLIC)
    configs: SkipValidation[AgentConfig] = Field(examples=[{"vendor": "echo", "model": "echo"}])


class _View(ApiView):
    tag = "Agents"
    open_to_tokens = frozenset({"GET"})

    def as_json(self, agents: Sequence[AgentInfo]) -> list[dict[str, Any]]:
        return [
            Agent(
                agent_id=agent.agent_id,
                name=agent.name,
                details=agent.details,
                public=agent.public,
                **shown_to_users(agent.configs),
                ready=lacks is None,
                lacks=lacks,
                version=agent.version,
                configs=agent.configs if isinstance(agent.configs, dict) else None,
            ).model_dump(exclude={"configs"} if self.caller.is_stranger else None)
            for agent, lacks in zip(agents, missing_setup_of_each(agents), strict=True)
        ]

    def save(self, agent: AgentInfo, status: int) -> HttpResponse:
        if problems := editing.problems_with(agent):
            raise invalid(*problems[0])
        editing.save_agent(agent, author=f"API key {self.caller.key_id}")
        return json_response(self.as_json([agent])[0], status=status)


class Agents(_View):
    @documented("List the agents", AgentPage, query=Paging)
    def get(self, request: Request) -> HttpResponse:
        query = self.query(Paging)
        agents = agents_of(self.caller).filter(id__gt=query.place or 0)[: query.count]
        return query.respond(request, list(agents), self.as_json)

    @documented("Create an agent", {201: Agent}, body=NewAgent)
    def post(self, request: Request) -> HttpResponse:
        return self.save(
            AgentInfo(tenant_id=self.caller.tenant_id, **dict(self.body(NewAgent))), 201
        )


class OneAgent(_View):
    @documented("Get an agent", Agent)
    def get(self, request: Request, agent_id: str) -> HttpResponse:
        return json_response(self.as_json([access_agent(self.caller, agent_id)])[0])

    @documented("Change an agent", Agent, body=AgentChange)
    def patch(self, request: Request, agent_id: str) -> HttpResponse:
        body = self.body(AgentChange)

        def change() -> HttpResponse:
            agent = access_agent(self.caller, agent_id)
            # The row is locked, so that two changes at the same time both take effect.
            agent = AgentInfo.objects.select_for_update().get(pk=agent.pk)
            if body.name is not None:
                agent.name = body.name
            if body.details is not None:
                agent.details = body.details
            if body.public is not None:
                agent.public = body.public
            merged = (agent.configs if isinstance(agent.configs, dict) else {}) | body.configs
            agent.configs = {key: value for key, value in merged.items() if value is not None}
            return self.save(agent, 200)

        return atomically(change)

    @documented("Delete an agent", {204: None})
    def delete(self, request: Request, agent_id: str) -> HttpResponse:
        editing.delete_agent(access_agent(self.caller, agent_id))
        return HttpResponse(status=204)
