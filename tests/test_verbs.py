"""Python, the commands, the routes and the tools take the same arguments, unless the table says why not."""

import inspect
from collections import defaultdict
from operator import attrgetter
from pathlib import Path

import pytest
import typer
from conftest import chat_of
from vikingfs_cli.main import app

from vikingfs.agents import Tools
from vikingfs.agents.tool_table import TOOLS
from vikingfs.errors import AccessError
from vikingfs.server.routing import router_for
from vikingfs.verbs.access import Access
from vikingfs.verbs.table import VERBS

SOURCE = Path(__file__).parent.parent
METHODS = [verb for verb in VERBS.values() if verb.name != "revision"]


@pytest.fixture
def ws(make):
    return make({"a.md": "---\nkind: x\ntags: [t]\n---\nThe otter hunts.\n", "b.md": "---\nkind: y\n---\nAn otter.\n"})


def in_python(ws, verb):
    return set(inspect.signature(attrgetter(verb.name)(ws)).parameters)


def test_commands(ws):
    top = typer.main.get_command(app)
    for verb in METHODS:
        command = top
        for word in verb.name.split("."):
            command = command.commands[word]
        wanted = {verb.in_command.get(name, name) for name in in_python(ws, verb)}
        assert wanted - {parameter.name for parameter in command.params} == set(), verb.name


def test_routes(ws):
    routes = {(route.name, *route.methods): route for route in router_for(ws).routes}
    forms = [(verb, "POST") for verb in VERBS.values()] + [(v, "GET") for v in VERBS.values() if not v.always_writes]
    assert len(routes) == len(forms)
    for verb, method in (form for form in forms if form[0] in METHODS):
        dependant = routes[verb.name.replace(".", "_"), method].dependant
        models = [field.field_info.annotation for field in (*dependant.query_params, *dependant.body_params)]
        taken = {name for model in models for name in model.model_fields}
        assert taken == in_python(ws, verb) - set(verb.omit), verb.name


def _calls_of(tool):
    """With every argument given, once for each choice."""
    samples = {"string": "a.md", "integer": 1, "boolean": True, "array": ["kind=x"]}
    schemas = tool.required | tool.optional
    full = {name: schema.get("enum", [samples[schema.get("type", "string")]])[0] for name, schema in schemas.items()}
    choices = [{name: value} for name, schema in schemas.items() for value in schema.get("enum", ())]
    choices += [{"lines": ""}] if "lines" in schemas else []  # lines go before all else
    return [full | choice for choice in [{}, *choices]]


def test_tools(ws, monkeypatch):
    ws.peer.add("a.md")
    given, call = defaultdict(set), Access.call

    def noting(access, name, arguments):
        given[name] |= set(arguments)
        return call(access, name, arguments)

    monkeypatch.setattr(Access, "call", noting)
    for tool in TOOLS:
        for arguments in _calls_of(tool):
            Tools(ws).call(tool.name, arguments)
    assert {name for name, verb in VERBS.items() if verb.not_in_tools} <= set(given)
    for name, arguments in given.items():
        verb = VERBS[name]
        assert in_python(ws, verb) - arguments - set(verb.omit) == set(verb.not_in_tools.split()), name


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("clean", {}), ("_engine.close", {}), ("rm", {"uri": "a.md", "purge": True}), ("ls", {"depth": 2})],
)
def test_what_is_not_declared_is_refused(ws, root, name, arguments):
    with pytest.raises(AccessError):
        Access(ws).call(name, arguments)
    assert (root / "a.md").exists()


def test_the_faces_agree(ws, served, cli):
    api = served()
    ws.memory.add("Drinks oolong.")
    ws.session.add("s", chat_of("Hello."))
    assert "oolong" in api.get("/api/v1/snapshot").text
    assert "oolong" not in api.get("/api/v1/snapshot", params={"known": "Drinks oolong."}).json()["text"]
    assert "oolong" not in cli("snapshot", "--known", "Drinks oolong.").stdout
    assert api.post("/api/v1/sync", json={"rehash": True}).is_success
    said = {"id": "t", "message": {"role": "user", "content": "Hi."}, "peer": "ann"}
    assert api.post("/api/v1/session/append", json=said).is_success
    twice = api.get("/api/v1/find", params={"query": "otter", "where": ["kind=x", "kind=y"]})
    assert "once for each key" in twice.text and twice.status_code >= 400
    recalled = Tools(ws).call("recall", {"query": "otter", "where": ["kind=y"]}).text
    assert "b.md" in recalled and "a.md" not in recalled


def test_no_face_holds_the_engine():
    files = [path for face in ("cli", "vikingfs/server", "vikingfs/agents") for path in (SOURCE / face).glob("*.py")]
    assert files and [path.name for path in files if "_engine" in path.read_text()] == []


def test_every_public_method_has_a_docstring(ws):
    owners = [ws, Tools(ws), *(getattr(ws, name) for name in {name.partition(".")[0] for name in VERBS if "." in name})]
    members = [each for owner in owners for each in inspect.getmembers(owner, inspect.ismethod)]
    assert members and [name for name, method in members if name[0] != "_" and not method.__doc__] == []
