"""Tenants, their users, and the keys that act for them."""
