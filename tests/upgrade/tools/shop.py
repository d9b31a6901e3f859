"""The Python tool that the snapshots' agents name."""


def order_status(order: int, caller) -> str:
    """Where one of the user's orders is."""
    return f"Order {order} of {caller.user_name} has shipped."
