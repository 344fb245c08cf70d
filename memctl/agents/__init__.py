"""What agents talk to: instructions, hooks, the MCP server, and their setup."""
