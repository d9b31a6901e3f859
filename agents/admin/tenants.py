from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from agents.seeds import seed_agents
from hub.tenants.admin import TenantAdmin
from hub.tenants.models import Tenant


@admin.register(Tenant)
class TenantWithAgentsAdmin(TenantAdmin):
    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            seed_agents(obj)
