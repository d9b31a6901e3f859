"""Read a route, and compare what two versions of the hub answered."""

from tests.support.client import events_of


def read(client, path):
    response = client.get(path)
    if response.headers["Content-Type"].startswith("text/event-stream"):
        body = [{"event": event.name, "data": event.data} for event in events_of(response)]
    elif response.is_success:
        body = response.json()
    else:
        body = None  # An error's words are not stored data, and may be improved.
    return {"status": response.status_code, "body": body}


def differences(old, new, where):
    """Each value of `old` that `new` lacks or has changed. An object may gain fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                yield from differences(value, new[name], f"{where}.{name}")
            else:
                yield f"{where}.{name} is gone"
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{where} had {len(old)} items, and has {len(new)}"
        else:
            for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
                yield from differences(old_item, new_item, f"{where}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{where} was {old!r}, and is {new!r}"
