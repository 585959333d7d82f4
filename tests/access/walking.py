"""Calling every operation of the schema, and every tool of MCP, with the ids of what is hidden."""

from typing import NamedTuple

MCP_HEADERS = {"Accept": "application/json, text/event-stream"}


class Call(NamedTuple):
    name: str
    method: str
    permission: str
    request: dict
    names_an_id: bool


def calls_of(schema, values, bodies):
    """`values` fills parameters by name, and `bodies` gives each operation's requests.

    A route with a parameter or a body that they do not know fails, so that a new one must be added here.
    """
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            name, parameters = operation["operationId"], operation.get("parameters", [])
            assert operation.get("x-permission"), f"{path} states no permission"
            filled = {each["name"]: values[each["name"]] for each in parameters if each.get("required")}
            in_path = {key: value for key, value in filled.items() if f"{{{key}}}" in path}
            base = {
                "url": path.format(**in_path),
                "params": {key: value for key, value in filled.items() if key not in in_path},
            }
            variants = bodies[name] if "requestBody" in operation else bodies.get(name, [{}])
            for variant in variants:
                has_id = bool(filled.keys() - {"model"})
                yield Call(name, method.upper(), operation["x-permission"], base | variant, has_id)


def mcp(api, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return api.client.post("/mcp", json=message, headers=MCP_HEADERS)


def tool_calls(api, arguments):
    for tool in mcp(api, "tools/list").json()["result"]["tools"]:
        for each in arguments[tool["name"]]:
            yield f"mcp_{tool['name']}", mcp(api, "tools/call", name=tool["name"], arguments=each)


def everything_in(response):
    return f"{response.headers} {response.content.decode(errors='replace')}".lower()
