"""What the tests of the Responses API share."""

from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

WEATHER = {"type": "function", "name": "weather", "parameters": {"type": "object"}, "strict": False}
_EVENT = TypeAdapter(ResponseStreamEvent)


def create(sdk, given="Q", **options):
    return sdk.responses.create(**{"model": "test", "input": given, **options})


def streamed(sdk, given="Q", **options):
    """The final response, once the SDK's helper has followed its events and each has been checked."""
    with sdk.responses.stream(model="test", input=given, **options) as stream:
        events = list(stream)
    response = sdk.responses.retrieve(events[-1].response.id)
    numbers = [
        _EVENT.validate_python(event.to_dict(warnings=False)).sequence_number for event in events
    ]
    assert numbers == sorted(set(numbers))
    done = [event.item.id for event in events if event.type == "response.output_item.done"]
    assert done == [item.id for item in response.output]
    assert text_in(events) == events[-1].response.output_text == response.output_text
    return response


def text_in(events):
    return "".join(event.delta for event in events if event.type == "response.output_text.delta")


def kinds(items):
    return [item.type for item in items]


def result_for(call, output="-5"):
    return {"type": "function_call_output", "call_id": call.call_id, "output": output}
