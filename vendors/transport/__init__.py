"""Connections to vendors, and reading their streams."""
