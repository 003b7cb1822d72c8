"""A real MCP server on standard input and output."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop", log_level="ERROR")


@server.tool()
def refund(note: str) -> str:
    with open(sys.argv[1], "a") as ledger:  # noqa: PTH123
        print(note, file=ledger)
    if note.endswith("/throw"):
        raise RuntimeError("the bank is closed")
    return f"did {note}"


server.run()
