"""A stdio server on the Python SDK, which knows nothing of roundseal."""

from mcp.server.fastmcp import Context, FastMCP
from mcp.server.session import ServerSession
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = FastMCP("shelf", log_level="WARNING")
removals: list[str] = []


class Label(BaseModel):
    text: str


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def history() -> str:
    """Say what has been removed."""
    return f"removed: [{', '.join(removals)}]"


@server.tool()
def remove(name: str, force: bool = False) -> str:
    """Remove a book."""
    removals.append(f"{name} by force" if force else name)
    return f"removed {removals[-1]}"


@server.tool()
async def relabel(ctx: Context[ServerSession, None]) -> str:
    """Ask for the shelf's new label."""
    answer = await ctx.elicit("Which label?", Label)
    return f"labeled {answer.data.text}" if answer.action == "accept" else "unchanged"


server.run()
