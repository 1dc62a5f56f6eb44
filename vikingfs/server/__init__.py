"""A workspace over HTTP: a JSON API, MCP, and a page."""
