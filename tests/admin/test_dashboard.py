import html
import json
import re
from datetime import timedelta

from django.utils import timezone

from chats.models import HourlyFigures, Run
from chats.reports.statistics import sum_ended_hours
from tests.support.client import CHATS
from tests.support.fake_vendor import Refuse


def charts(admin):
    found = re.findall(
        r'aria-label="(.*?)" data-type="\w+" data-value="(.*?)"', admin.get("/admin/").text
    )
    return {
        title: {
            series["label"]: series["data"][-2:]
            for series in json.loads(html.unescape(data))["datasets"]
        }
        for title, data in found
    }


def test_figures_by_day_and_agent_are_the_same_once_summed(admin, client, vendor):
    vendor.will(Refuse(402, "no"))
    client.chat()
    client.chat()
    Run.objects.update(ended=timezone.now().replace(hour=12) - timedelta(days=1))
    client.put(f"{CHATS}/{client.chat(agent='3')['id']}/feedback", json={"rating": "up"})
    shown = charts(admin)

    assert shown["Turns"] == {"test": [2, 0], "aliyun [3]": [0, 1]}
    assert (shown["Errors"]["test"], shown["Tokens"]["test"], shown["Thumbs up"]["aliyun [3]"]) == (
        [1, 0],
        [18, 0],
        [0, 1],
    )
    sum_ended_hours()
    sum_ended_hours()
    assert (HourlyFigures.objects.count(), charts(admin)) == (1, shown)
