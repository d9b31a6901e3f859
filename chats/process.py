"""The pipeline: what happens before a vendor is called, and after."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from django.conf import settings

from agents.access import access_agent, config_of, first_agent
from agents.config import AgentConfig
from agents.llm.endpoint_health import model_to_call
from agents.llm.supported_options import able_targets
from agents.llm.targets import targets_of
from agents.models import AgentInfo
from agents.prompts.prompt import Prompt, images_in, tokens_in
from agents.tools.toolbox import Toolbox
from chats import steps
from chats.access import access_chat, chat_or_free_id
from chats.models import ChatInfo, Run
from chats.pipeline import context, idempotency, permissions, quotas, save_answer, save_question
from chats.store.outcome import Outcome
from chats.turn import Ending, Turn, TurnRequest
from hub.base.database import Conflict, atomically, run_whole, try_atomically
from hub.base.errors import Refusal, not_found
from hub.base.fair_share import give_way
from hub.base.ids import new_id
from hub.usage.models import Limit
from sessions.access import session_or_free_id
from sessions.editing import unsaved_session
from sessions.models import SessionInfo
from vendors.errors import VendorError


class SimpleContextProcess:
    """Each half is one trip to a database thread. Nothing is held between them."""

    def __init__(self, worker: str, running_turns: Callable[[], Iterable[Turn]]) -> None:
        self._worker, self._running_turns = worker, running_turns

    def execute_up(self, request: TurnRequest, limits: list[Limit]) -> Turn:
        """Commit the question and return what to send, or raise Refusal and store nothing."""
        _check_question(request.question)
        session, chat = _find_place(request)
        agent = _choose_agent(request, session, chat)
        config = config_of(agent)
        turn = Turn(
            request=request,
            agent=agent,
            config=config,
            session=session,
            chat=chat,
            run=self._new_run(request, agent, config, chat),
            prompt=Prompt(request.question),
            toolbox=Toolbox.of(agent.tenant_id, config.tools),
            limits=limits,
            is_asked_again=chat.pk is not None,
        )
        permissions.check_turn(turn)
        quotas.check_size(turn)
        context.take_inputs(turn)
        context.write_system_prompt(turn)
        context.recall_rounds(turn)
        context.continue_after_tools(turn)
        quotas.add_context_size(turn)
        quotas.check_running(turn, self._running_turns())
        _choose_models(turn)
        steps.run_before(turn)
        _check_that_it_fits(turn)
        give_way()
        try_atomically(save_question.begin, turn)
        return turn

    def execute_down(self, turn: Turn, how_it_ended: Ending) -> Outcome:
        """Commit the answer. Only what this returns may be announced."""
        outcome = atomically(save_answer.finish, turn, how_it_ended)
        if turn.later_chats:
            run_whole(turn.later_chats.finish())
        steps.run_after(turn, outcome)
        return outcome

    def _new_run(
        self, request: TurnRequest, agent: AgentInfo, config: AgentConfig, chat: ChatInfo
    ) -> Run:
        # With the same id, a chat and its first run are one thing to a client of any protocol.
        return Run(
            id=new_id() if request.chat_id else chat.chat_id,
            worker=self._worker,
            key_id=request.caller.key_id,
            user_id=request.caller.user_id,
            protocol_data=request.protocol_data if request.store else None,
            background=request.background,
            tenant_id=agent.tenant_id,
            agent_id=agent.agent_id,
            agent_version=agent.version,
            vendor=config.vendor,
            model=config.model,
            **idempotency.marks(request),
        )


def _check_question(question: str) -> None:
    if not question.strip():
        raise Refusal(400, "blank_question", "The question (content) is blank.", field="content")
    if len(question) > settings.HUB_MAX_QUESTION_CHARS:
        limit = f"{settings.HUB_MAX_QUESTION_CHARS} characters (HUB_MAX_QUESTION_CHARS)"
        raise Refusal(413, "question_too_long", f"The question is longer than {limit}.")


def _find_place(request: TurnRequest) -> tuple[SessionInfo, ChatInfo]:
    """The session and the chat. One that is new is not saved yet."""
    caller = request.caller
    chat = chat_or_free_id(caller, request.chat_id)
    if request.is_regenerate and not chat:
        raise not_found("chat")
    if chat and request.session_id not in ("", chat.session_id):
        raise Refusal(409, "chat_id_taken", "This chat id belongs to another session.")
    session_id = chat.session_id if chat else request.session_id
    session = session_or_free_id(caller, session_id) or unsaved_session(caller, session_id)
    if chat:
        # Read again, after the session: then the session's revision vouches for it.
        chat = access_chat(caller, chat.chat_id)
        if chat.session_ref_id != session.pk:
            raise Conflict
    return session, chat or ChatInfo(
        chat_id=request.chat_id or new_id(),
        session_id=session.session_id,
        node_id=request.node_id,
        creator=caller.user_name,
        tenant_id=caller.tenant_id,
        user_id=caller.user_id,
    )


def _choose_agent(request: TurnRequest, session: SessionInfo, chat: ChatInfo) -> AgentInfo:
    answered_before = chat.run.agent_id if request.is_regenerate and chat.run else ""
    agent_id = request.agent_id or answered_before or session.agent_id
    return access_agent(request.caller, agent_id) if agent_id else first_agent(request.caller)


def _choose_models(turn: Turn) -> None:
    """Of the agent's model and its fallbacks, those that can do what this turn needs."""
    asked, prompt = turn.request.options, turn.prompt
    theirs = {tool["function"]["name"]: tool for tool in asked.get("tools", ())}
    tools = [t for t in turn.toolbox.definitions if t["function"]["name"] not in theirs] + [
        *theirs.values()
    ]
    if not tools:  # Then there is nothing to choose from, and no model needs to be told.
        asked = {name: value for name, value in asked.items() if name != "tool_choice"}
    settled = {"tools": tools or None, "max_tokens": quotas.output_cap(turn)}
    turn.options = replace(turn.config.options, **{**asked, **settled})
    prompt.schema_tokens = tokens_in([], turn.options)
    images = [
        url
        for url in (*images_in(prompt.before), *prompt.images)
        if not re.match("data:(?!image/)", url)
    ]
    images += ["data:" for file in (turn.chat.inputs or {}).get("files", ()) if file["is_image"]]
    turn.targets = able_targets(targets_of(turn.config), turn.options, asked, images=images)


def _check_that_it_fits(turn: Turn) -> None:
    models = [model_to_call(target, target.endpoints[0]) for target in turn.targets]
    try:
        turn.prompt.check_fit(max(models, key=lambda model: model.window or math.inf))
    except VendorError as error:
        raise Refusal(400, error.kind, error.message) from None
