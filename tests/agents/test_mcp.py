"""Tests `mcp` through the SDK's own client, over stdio."""

import asyncio
import json
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS

from tests.support.repos import NOW, POLICY, ROOT, clean_env

API = "apps/api.yaml"
POOL = {"resource": "Deployment/api", "env": "DB_POOL_SIZE"}


def talk(repo, conversation):
    async def run():
        arguments = ["-m", "gitops_guard", "mcp", "--now", NOW]
        env = clean_env(PYTHONPATH=str(ROOT))
        server = StdioServerParameters(command=sys.executable, args=arguments, cwd=repo.path, env=env)
        async with Client(server) as client:
            await conversation(client)

    asyncio.run(run())


def test_scope_try_edit_and_check_answer_for_the_current_work_tree(shop):
    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert {each.name: each.annotations.read_only_hint for each in tools} == dict.fromkeys(
            ("scope", "check", "try_edit"), True
        )
        scope = await client.call_tool("scope", {"subject": "Deployment/api"})
        assert scope.structured_content["held"]

        tried = await client.call_tool("try_edit", {"edits": [POOL | {"to": "60"}]})
        assert (tried.is_error, tried.structured_content["repair"]["edits"][0]["value"]) == (False, "40")
        assert shop.git("status", "--porcelain") == ""
        assert (await client.call_tool("check", {})).structured_content["verdict"] == "pass"

        # An edit is tried on top of what the work tree holds by now.
        shop.replace(API, "replicas: 4", "replicas: 8")
        tried = await client.call_tool("try_edit", {"edits": [POOL | {"to": "30"}]})
        assert (tried.structured_content["verdict"], len(tried.structured_content["changes"])) == ("fail", 2)
        shop.replace(API, "value: info", "value: debug")
        assert "not on the list" in (await client.call_tool("check", {})).content[0].text

    shop.policy(people="dana@example.com").land().git("config", "user.email", "dana@example.com")
    talk(shop, conversation)


def test_what_cannot_be_checked_is_an_error_and_the_server_goes_on(shop):
    async def conversation(client):
        for edits, said in [
            ([POOL | {"to": "20"}, POOL | {"resource": "Deployment/apj", "to": "9"}], "edits:2: nothing matches"),
            ([{"file": "../outside.yaml", "create": "a: 1"}], "not a path in the repository"),
            ([POOL | {"too": 1}], "too"),
            ([], "edits:1"),
        ]:
            result = await client.call_tool("try_edit", {"edits": edits})
            assert (result.is_error, said in result.content[0].text) == (True, True), result.content[0].text
        shop.delete(POLICY).land()
        result = await client.call_tool("check", {})
        assert (result.is_error, "nothing has been checked" in result.content[0].text) == (True, True)

    talk(shop, conversation)


def test_an_answer_is_json_in_both_forms_or_a_page_of_text(shop):
    calls = [
        ("scope", {"subject": "Deployment/api"}, "5 to 40"),
        ("check", {}, "PASSED"),
        ("try_edit", {"edits": [POOL | {"to": "60"}]}, '"60" → "40"'),
    ]

    async def conversation(client):
        descriptions = {tool.name: tool.description for tool in (await client.list_tools()).tools}
        for tool, arguments, said in calls:
            assert "`format` to `text`" in descriptions[tool]
            result = await client.call_tool(tool, arguments)
            compact = json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":"))
            assert [block.text for block in result.content] == [compact]
            page = await client.call_tool(tool, arguments | {"format": "text"})
            assert (page.structured_content, said in page.content[0].text) == (None, True)
            assert len(page.content[0].text.encode()) <= 4000
        assert (await client.call_tool("check", {"format": "yaml"})).is_error

    talk(shop, conversation)


def test_the_json_matches_the_commands_json_and_adds_the_notes(shop):
    async def conversation(client):
        scope = await client.call_tool("scope", {"subject": "Deployment/api"})
        printed = shop.run("scope", "Deployment/api", "--agent", "--now", NOW, "--format", "json")
        assert scope.structured_content == printed.json

        data = (await client.call_tool("check", {})).structured_content
        page = (await client.call_tool("check", {"format": "text"})).content[0].text
        (finding,) = data["findings"]
        notes = finding.pop("notes")
        assert data == shop.check("--agent").json
        assert notes == [line.strip().removeprefix("= ") for line in page.splitlines() if line.strip().startswith("= ")]
        assert (finding["remedy"] in page, finding["action"]) == (True, "repair")

    talk(shop.replace(API, '"15"', '"60"'), conversation)


def test_an_unknown_tool_is_an_error_of_the_protocol_and_the_server_goes_on(shop):
    async def conversation(client):
        with pytest.raises(MCPError, match="Unknown tool: fix") as raised:
            await client.call_tool("fix", {})
        assert raised.value.error.code == INVALID_PARAMS
        assert (await client.call_tool("check", {})).structured_content["verdict"] == "pass"

    talk(shop, conversation)


def test_without_the_extra_mcp_says_how_to_install_it(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "gitops_guard.agents.mcp_server", None)
    result = shop.run("mcp")
    assert (result.status, "gitops-guard[mcp]" in result.err) == (2, True)
