"""The MCP settings of docs/agents.md start a server that has the tools which the page names."""

import asyncio
import json

from mcp import Client, StdioServerParameters

from tests.support.manual import named_blocks
from tests.support.repos import clean_env


def test_the_mcp_settings_start_the_server(shop):
    [settings] = named_blocks("mcp-settings")
    [entry] = json.loads(settings)["mcpServers"].values()

    async def tool_names():
        async with Client(StdioServerParameters(**entry, cwd=shop.path, env=clean_env())) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    assert asyncio.run(tool_names()) == {"scope", "check", "try_edit"}
