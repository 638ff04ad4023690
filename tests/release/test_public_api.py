"""Programs rely on every line of public_api.txt. Add lines, and never change or remove one."""

import dataclasses
import inspect
from pathlib import Path

import typer

import ecoleeway
from ecoleeway.cli import app
from ecoleeway.compute.roads.search.outcome import Candidate
from ecoleeway.models.roads.reader import Inputs

# What the dashboard uses, and the manual leaves out.
INTERNAL = {
    "RoadValue.assessment", "RoadValue.operation", "RoadValue.policy_map", "RoadValue.scenario",
    "Candidate.road", "Progress.report",
}  # fmt: skip


def arguments_of(name, function):
    yield f"{name}()"
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        if argument.kind is argument.VAR_KEYWORD:
            keywords = Inputs.__annotations__ if argument.name == "inputs" else [argument.name]
            yield from (f"{name}(**{keyword})" for keyword in keywords)
        elif argument.name != "self":
            order = "" if argument.kind is argument.KEYWORD_ONLY else f"{place}: "
            default = "" if argument.default is argument.empty else f"={argument.default!r}"
            yield f"{name}({order}{argument.name}{default})"


def members_of(kind):
    fields = (
        [field.name for field in dataclasses.fields(kind)]
        if hasattr(kind, "__match_args__")
        else []
    )
    for member in {*fields, *vars(kind)}:
        name = f"{kind.__name__}.{member}"
        if not member.startswith("_") and name not in INTERNAL:
            found = vars(kind).get(member)
            yield from arguments_of(name, found) if inspect.isfunction(found) else [name]


def options_of(name, command):
    yield name
    for place, option in enumerate(command.params):
        if option.param_type_name == "argument":
            yield f"{name} {place}: {option.name}"
        else:
            flags = *option.opts, *option.secondary_opts
            yield from (f"{name} {flag} ({option.default})" for flag in flags)
    for word, inner in getattr(command, "commands", {}).items():
        yield from options_of(f"{name} {word}", inner)


def surface():
    yield from options_of("$ ecoleeway", typer.main.get_command(app))
    yield from (f"example {name}" for name in ecoleeway.examples())
    yield from arguments_of("Progress", ecoleeway.Progress)
    yield from members_of(Candidate)
    for name in ecoleeway.__all__:
        found = getattr(ecoleeway, name)
        yield from (
            [name, *members_of(found)] if inspect.isclass(found) else arguments_of(name, found)
        )


def test_the_public_surface_is_the_one_written_down():
    promised = set(Path(__file__).with_name("public_api.txt").read_text("utf-8").splitlines())
    offered = set(surface())
    assert not promised - offered, "these would break users' programs"
    assert not offered - promised, "these would become promises: list them, or make them private"


def test_bad_input_is_a_value_error():
    assert issubclass(ecoleeway.InputError, ValueError)
