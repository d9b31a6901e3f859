import pytest

from agents.access import config_of
from agents.tools.models import ToolServer
from agents.tools.toolbox import Toolbox

AGENT = "/api/v1/agents/test"
TOOLS = ["shop/pay", "shop/a.b", "shop/a_b"]


@pytest.fixture(autouse=True)
def _shop(tenant):
    tool = {"description": "", "parameters": {"type": "object"}}
    listed = dict.fromkeys(["pay", "a.b", "a_b"], tool)
    ToolServer.objects.create(name="shop", base_url="http://127.0.0.1:1/mcp", tools=listed)


@pytest.mark.parametrize(
    ("stored", "guarded"),
    [
        ({"shop/pay": "user"}, {"shop_pay": "user"}),
        ({"shop/a_b": "staff"}, {"shop_a_b_": "staff"}),
        ({"shop_pay": "user"}, {"shop_pay": "user"}),
        ({"shop_pay": "staff", "shop/pay": "user"}, {"shop_pay": "staff"}),
        ({"shop_a_b_": "user"}, {"shop_a_b": "user", "shop_a_b_": "user"}),
        ({"nothing": "user"}, {}),
    ],
)
def test_a_row_guards_a_tool_by_either_of_its_names(make_agent, stored, guarded):
    toolbox = Toolbox.of(1, config_of(make_agent(tools=TOOLS, tool_approval=stored)))
    names = [*toolbox.tools, "nothing"]
    assert {name: who for name in names if (who := toolbox.approval_of(name))} == guarded


@pytest.mark.parametrize(
    ("approval", "told"),
    [
        ({"shop/pya": "user"}, "Did you mean shop/pay?"),
        ({"shop_pay": "user"}, "Did you mean shop/pay?"),
        ({"other": "user"}, "other is not among this agent's tools"),
        ({"shop/pay": "boss"}, "'user' or 'staff'"),
    ],
)
def test_saving_refuses_an_approval_that_would_guard_nothing(client, approval, told):
    response = client.patch(AGENT, json={"configs": {"tools": TOOLS, "tool_approval": approval}})
    assert response.status_code == 400
    assert told in response.text


def test_a_patch_must_remove_a_tool_and_its_approval_together(client, make_agent):
    make_agent(tools=TOOLS, tool_approval={"shop/pay": "staff"})
    assert "remove its approval" in client.patch(AGENT, json={"configs": {"tools": []}}).text
    both = {"tools": [], "tool_approval": None}
    assert client.patch(AGENT, json={"configs": both}).status_code == 200
