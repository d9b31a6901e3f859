"""Aliyun's and Moonshot's seeded prices are those of their international platforms only.

A row in which an admin has changed the currency or any price is left to hold at every host.
"""

from decimal import Decimal

from django.db import migrations

HOSTS = {
    "aliyun": "dashscope-intl.aliyuncs.com *.ap-southeast-1.maas.aliyuncs.com",
    "moonshot": "api.moonshot.ai",
}
# The input, cached and output prices that were seeded, in US dollars.
SEEDED = {
    ("aliyun", "qwen-max"): ("1.6", "0.32", "6.4"),
    ("aliyun", "qwen3.8-flash"): ("0.15", "0.016", "0.47"),
    ("aliyun", "qwen3.8-max"): ("2", "0.25", "6"),
    ("moonshot", "kimi-k3"): ("3", "0.30", "15"),
    ("moonshot", "kimi-k3.1-pro"): ("2", "0.20", "10"),
}


def tie_seeded_prices(apps, schema_editor):
    rows = apps.get_model("agents", "CatalogueModel").objects.using(schema_editor.connection.alias)
    for row in rows.filter(vendor__in=HOSTS, currency="USD"):
        seeded = tuple(map(Decimal, SEEDED.get((row.vendor, row.name), ())))
        if (row.input_price, row.cached_input_price, row.output_price) == seeded:
            rows.filter(pk=row.pk).update(price_hosts=HOSTS[row.vendor])


class Migration(migrations.Migration):
    dependencies = [("agents", "0004_price_hosts")]

    operations = [migrations.RunPython(tie_seeded_prices, migrations.RunPython.noop)]
