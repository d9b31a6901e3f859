from agents.admin import agents, catalogue, credentials

__all__ = ["agents", "catalogue", "credentials"]
