"""For each line of input, run an agent of the OpenAI Agents SDK to its end, and print what happened."""

import asyncio
import json
import sys
import traceback

from openai import AsyncOpenAI

from agents import (
    Agent,
    HostedMCPTool,
    OpenAIResponsesModel,
    Runner,
    RunState,
    function_tool,
    set_tracing_disabled,
)


@function_tool
def locate() -> str:
    return "Oslo"


async def converse(hub, *, stream, approve, callback=False, memory="history"):
    asked = []

    def on_request(request):
        asked.append(request.data.name)
        return {"approve": True} if approve else {"approve": False, "reason": "Too much."}

    own_tools = HostedMCPTool(
        tool_config={"type": "mcp", "server_label": "shop", "require_approval": "always"},
        on_approval_request=on_request if callback else None,
    )
    agent = Agent(name="Clerk", model=OpenAIResponsesModel("test", hub), tools=[own_tools, locate])
    options = {}
    if memory == "conversation":
        options["conversation_id"] = (await hub.conversations.create()).id
    elif memory == "previous response":
        options["auto_previous_response_id"] = True

    async def run(given):
        if not stream:
            return await Runner.run(agent, given, **options)
        result = Runner.run_streamed(agent, given, **options)
        async for _ in result.stream_events():
            pass
        return result

    result = await run("Q")
    while result.interruptions:
        state = await RunState.from_json(agent, result.to_state().to_json())
        for interruption in state.get_interruptions():
            asked.append(interruption.name)
            if approve:
                state.approve(interruption)
            else:
                state.reject(interruption, rejection_message="Too much.")
        result = await run(state)
    tokens = result.context_wrapper.usage.output_tokens
    return {"asked": asked, "answer": result.final_output, "output_tokens": tokens}


async def connect_and_converse(base_url, key, **options):
    async with AsyncOpenAI(base_url=base_url, api_key=key) as hub:
        return await converse(hub, **options)


if __name__ == "__main__":
    set_tracing_disabled(True)
    for line in sys.stdin:
        try:
            reply = asyncio.run(connect_and_converse(**json.loads(line)))
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), flush=True)
