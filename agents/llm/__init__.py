"""Calling an agent's models."""
