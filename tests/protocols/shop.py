"""An agent's tools, two of which need approval."""

ran = []


def refund(order: int):
    ran.append(("refund", order))
    return f"refunded {order}"


def close_account():
    ran.append(("close_account",))
    return "closed"


def look_up():
    ran.append(("look_up",))
    return "found"
