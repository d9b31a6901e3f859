from agents.admin import agents, catalogue, credentials, tenants

__all__ = ["agents", "catalogue", "credentials", "tenants"]
