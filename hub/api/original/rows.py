"""Rows as the original gives them: camelCase, with nulls left out and times in UTC+8."""

from datetime import timedelta, timezone
from typing import Any

from rest_framework import serializers

from agents.models import AgentInfo
from hub.api.original.frames import messages
from hub.base.jsonstream import encode


class _Time(serializers.CharField):
    def to_representation(self, value: Any) -> str:
        return f"{value.astimezone(timezone(timedelta(hours=8))):%Y-%m-%d %H:%M:%S}"


class _Row(serializers.Serializer[Any]):
    id: serializers.Field[Any, Any, Any, Any] = serializers.IntegerField()
    userId = serializers.IntegerField(source="user_id")
    status = serializers.IntegerField()
    created = _Time()
    updated = _Time()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        row = super().to_representation(instance)
        return {name: value for name, value in row.items() if value is not None}


class AgentRow(_Row):
    id = serializers.CharField(source="agent_id")  # The original's pages send this back as `agent`.
    agentId = serializers.CharField(source="agent_id")
    name = serializers.CharField()
    details = serializers.CharField()
    configs = serializers.SerializerMethodField()

    def get_configs(self, agent: AgentInfo) -> str:
        """This holds only the vendor and the model, and never the system prompt."""
        return encode({key: agent.setting(key) for key in ("vendor", "model")}).decode()


class SessionRow(_Row):
    sessionId = serializers.CharField(source="session_id")
    agentId = serializers.CharField(source="agent_id")
    sessionName = serializers.CharField(source="session_name", required=False)


class _Messages(serializers.CharField):
    def to_representation(self, value: str) -> Any:
        return encode(messages(value)).decode() if value else None


class ChatRow(_Row):
    chatId = serializers.CharField(source="chat_id")
    sessionId = serializers.CharField(source="session_id")
    question = serializers.CharField(required=False)
    answer = _Messages(required=False)
    # The original has none of these. Without them, an answer that broke off would pass for whole.
    state = serializers.CharField()
    vendor = serializers.CharField(source="run.vendor", default=None)
    model = serializers.CharField(source="run.model", default=None)


class EarlierAnswerRow(ChatRow):
    chatHisId = serializers.CharField(source="chat_his_id")
