"""The pipeline: what happens before a vendor is called, and after."""

from django.conf import settings

from agents.access import access_agent, config_of, first_agent
from agents.calling import model_to_call
from agents.prompt import Prompt, Round
from agents.targets import target_for
from chats import history, runs, steps
from chats.access import chat_or_free_id
from chats.models import ChatInfo
from chats.outcome import Outcome
from chats.turn import Ending, Turn, TurnRequest
from hub.base.database import atomically
from hub.base.errors import Refusal
from hub.base.ids import new_id
from sessions.access import session_or_free_id
from sessions.models import SessionInfo
from vendors.errors import VendorError


class SimpleContextProcess:
    """Each half is one trip to a database thread. Nothing is held between them."""

    def execute_up(self, request: TurnRequest) -> Turn:
        """Commit the question and return what to send, or raise Refusal and store nothing."""
        _check_question(request.question)
        session, chat = _find_place(request)
        agent_id = request.agent_id or session.agent_id
        agent = access_agent(request.caller, agent_id) if agent_id else first_agent(request.caller)
        config = config_of(agent)
        earlier = history.rounds_before(chat, session, config.history_rounds)
        rounds = [Round(stored.question, stored.answer, stored.id) for stored in earlier]
        turn = Turn(
            request=request,
            agent=agent,
            config=config,
            target=target_for(config.vendor, config.model),
            session=session,
            chat=chat,
            prompt=Prompt(request.question, config.system_prompt, rounds),
        )
        steps.run_before(turn)
        _check_that_it_fits(turn)
        atomically(runs.begin, turn)
        return turn

    def execute_down(self, turn: Turn, ending: Ending) -> Outcome:
        """Commit the answer. Only what this returns may be announced."""
        outcome = atomically(runs.finish, turn, ending)
        steps.run_after(turn, outcome)
        return outcome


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
    if chat and request.session_id not in ("", chat.session_id):
        raise Refusal(409, "chat_id_taken", "This chat id belongs to another session.")
    session_id = chat.session_id if chat else request.session_id
    owner = {"tenant_id": caller.tenant_id, "user_id": caller.user_id}
    session = session_or_free_id(caller, session_id) or SessionInfo(
        session_id=session_id or new_id(), **owner
    )
    return session, chat or ChatInfo(
        chat_id=request.chat_id or new_id(),
        session_id=session.session_id,
        node_id=request.node_id,
        creator=caller.user_name,
        **owner,
    )


def _check_that_it_fits(turn: Turn) -> None:
    model = model_to_call(turn.target, turn.target.endpoints[0])
    try:
        turn.prompt.check_fit(model)
    except VendorError as error:
        raise Refusal(400, error.kind, error.message) from None
