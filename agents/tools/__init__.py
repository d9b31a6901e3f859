"""Tools that the hub runs for an agent: Python functions, and those of MCP servers."""
