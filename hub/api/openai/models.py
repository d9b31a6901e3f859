from django.http import HttpResponse
from rest_framework.request import Request

from agents.access import access_agent, agents_of
from agents.models import AgentInfo
from hub.api.openai.base import Json, View
from hub.api.schema import documented
from hub.api.views import json_response


def _model(agent: AgentInfo) -> Json:
    created = int(agent.created.timestamp())
    return {
        "id": agent.agent_id,
        "object": "model",
        "created": created,
        "owned_by": "hub",
        "name": agent.name,
    }


class Models(View):
    @documented("List the agents, as models", dict)
    def get(self, request: Request) -> HttpResponse:
        return json_response(
            {"object": "list", "data": [_model(agent) for agent in agents_of(self.caller)]}
        )


class OneModel(View):
    @documented("Get an agent, as a model", dict)
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(_model(access_agent(self.caller, id)))
