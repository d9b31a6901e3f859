from django.contrib import admin
from unfold.admin import ModelAdmin

from agents.models import CatalogueModel


@admin.register(CatalogueModel)
class CatalogueAdmin(ModelAdmin):
    list_display = ["name", "vendor", "context_window", "max_output_tokens", "replacement"]
    list_filter = ["vendor"]
    search_fields = ["name"]
    ordering = ["vendor", "name"]
    fieldsets = [
        (
            None,
            {
                "fields": [
                    ("vendor", "name"),
                    ("context_window", "max_output_tokens"),
                    "replacement",
                ]
            },
        ),
        (
            "Capabilities",
            {"fields": [("reasons", "sampling"), ("tools", "vision"), "extra_parameters"]},
        ),
        ("Prices", {"fields": ["currency", ("input_price", "cached_input_price", "output_price")]}),
    ]
