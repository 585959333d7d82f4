import asyncio
import os
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.server.library import PASSWORD, REFUNDS, fill
from tests.server.running import PATIENCE, serving

KEY = "the-agents-key"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(home=tmp_path_factory.mktemp("mcp"), api_key=KEY) as server:
        server.ids = fill(server.navigator)
        yield server


def call(server, tool, **arguments):
    async def session():
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {KEY}"}, timeout=PATIENCE, trust_env=False
            ) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
        ):
            return await client.call_tool(tool, arguments)

    return asyncio.run(session())


def test_ask_gives_the_cited_answer_from_the_shared_cache(server):
    reply = call(server, "ask", query=REFUNDS).structured_content
    assert "7 business days" in reply["answer"] and "uploads/refunds.md" in reply["answer"]
    assert reply["citations"][0]["document_id"] == server.ids["refunds.md"]
    assert server.ask(REFUNDS)["served_from_cache"]


def test_what_search_finds_can_be_read(server):
    [found] = call(server, "search", query="backup battery", limit=1).structured_content["passages"]
    page = call(server, "read", document_id=found["document_id"], page=found["page"]).structured_content
    assert (page["page"], page["text"], page["next"]) == (3, "The backup battery lasts 14 hours.", None)
    assert (
        PASSWORD not in call(server, "read", document_id=server.ids["staging.md"]).structured_content["text"]
    )


def test_a_long_document_is_read_whole_by_following_next(server):
    documents = server.navigator.documents
    text = "\n\n".join(f"Paragraph {number} " + "goes on and on. " * 90 for number in range(30))
    document = documents.put("long.txt", text.encode(), wait_for_vectors=False).documents[0].document_id
    parts, position = [], {}
    while position is not None:
        reading = call(server, "read", document_id=document, **position).structured_content
        parts, position = [*parts, reading["text"]], reading["next"]
    [page] = documents.pages(document)
    documents.remove(document)
    assert len(parts) > 1 and " ".join(parts).split() == page.text.split()


def test_verify_tells_a_wrong_figure(server):
    reply = call(
        server, "verify", text="Employees get 28 days of annual leave. Refunds take 9 business days."
    )
    assert [claim["supported"] for claim in reply.structured_content["claims"]] == [True, False]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("ask", {"query": " "}, "empty"),
        ("read", {"document_id": 10**30}, "no document"),
        ("search", {"query": "leave", "limit": 51}, "50"),
    ],
)
def test_a_mistake_is_a_result_that_names_its_cause(server, tool, arguments, cause):
    result = call(server, tool, **arguments)
    assert result.is_error and cause in result.content[0].text


def test_the_command_serves_the_tools_over_stdio(server):
    environment = {**os.environ, "NAVIGATOR_HOME": str(server.navigator.settings.home)}
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "knowledge_navigator", "mcp"], env=environment
    )

    async def session():
        async with Client(command) as client:
            return await client.list_tools(), await client.call_tool("ask", {"query": REFUNDS})

    listed, reply = asyncio.run(session())
    assert {tool.name for tool in listed.tools if tool.annotations.read_only_hint} == {
        "ask",
        "search",
        "read",
        "verify",
    }
    assert "7 business days" in reply.structured_content["answer"]
