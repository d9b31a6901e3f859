from agents.admin import agents, capabilities, catalogue, credentials, tenants

__all__ = ["agents", "capabilities", "catalogue", "credentials", "tenants"]
