"""Agents, the models that they use, and the credentials that reach those models."""
