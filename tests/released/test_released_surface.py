"""All that a release offered to programs is still there. The surface may only grow."""

from releases import RELEASES, each_release, recorded
from surface_of_commands import describe_commands, describe_json
from surface_of_python import describe_python, reached_by_calling
from surface_of_schemas import describe_routes, describe_tools
from surface_rules import losses

from vikingfs.agents import Tools


def assert_nothing_lost(release, part, now):
    assert losses(recorded(release, "surface")[part], now) == []


def test_there_is_a_release_to_compare_with():
    assert "9dfd89b" in [release.name for release in RELEASES]


@each_release
def test_signatures_results_and_errors(release, make, tmp_path):
    names = recorded(release, "surface")["python"]
    assert_nothing_lost(release, "python", describe_python(names, reached_by_calling(make(), tmp_path)))


@each_release
def test_commands_with_their_arguments_and_flags(release):
    assert_nothing_lost(release, "commands", describe_commands())


@each_release
def test_the_fields_that_commands_print(release, make):
    assert_nothing_lost(release, "json", describe_json(make()))


@each_release
def test_routes_and_the_token_from_the_environment(release, make, served):
    make()
    api = served(VIKINGFS_TOKEN="chosen")
    assert api.token == "chosen"
    assert_nothing_lost(release, "routes", describe_routes(api.get("/openapi.json").json()))


@each_release
def test_tools(release, make):
    assert_nothing_lost(release, "tools", describe_tools(Tools(make()).schemas()))
