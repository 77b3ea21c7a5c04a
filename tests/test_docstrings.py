"""Every public name, argument, setting, option and command has a description."""

import re

import click
import pytest

from building import public
from fair_envs.cli import main

ENV_HEADINGS = ["Description", "Users", "Observation space", "Action space", "Rewards", "Starting state"]
ENV_HEADINGS += ["Episode end", "Version history"]


def gaps(item, name):
    """Functions and classes list their arguments. A method may explain one in a sentence, or by a public type."""
    words = []
    if item.kind == "method":
        classes = "|".join(name.rpartition(".")[2] for name, one in public.items().items() if one.kind == "class")
        words = re.findall(r"\w+", item.doc.text) + re.findall(rf"(\w+): (?:{classes})\b", item.signature)
    if not item.doc.text:
        yield name
    elif unexplained := [one for one in item.parameters if not item.doc.arguments.get(one) and one not in words]:
        yield f"{name}({', '.join(unexplained)})"
    for member in item.members:
        yield from gaps(member, f"{name}.{member.name}")


def refuse(missing):
    if missing:
        pytest.fail("no description: " + "\n  ".join(["", *missing]), pytrace=False)


def test_names_and_arguments():
    assert len(public.items()) > 80
    refuse([gap for name, item in public.items().items() for gap in gaps(item, name)])


def test_a_gap_is_found():
    doc = public.parse(
        "Adds.\n\nArgs:\n    a: The first,\n        and more.\n    **rest: The others.\n\nReturns:\n    c"
    )
    assert doc == ("Adds.", {"a": "The first, and more.", "rest": "The others."}, {"Returns": "c\n"})
    assert list(gaps(public.Item("add", "function", doc, "", ("a", "b", "rest")), "add")) == ["add(b)"]


def test_the_agents_settings():
    settings = {
        (name, key): text for name, agent in public.agents().items() for key, text in public.settings(agent).items()
    }
    assert "discount" in settings["PPO", "gamma"]
    refuse([".".join(setting) for setting, text in settings.items() if not text])


@pytest.mark.parametrize("env", public.our_envs())
def test_an_envs_sections_and_options(env):
    headings = re.findall(r"^## (.+)", public.parse(public.domain(env).__doc__).text, re.MULTILINE)
    missing = [f"the section {heading}" for heading in ENV_HEADINGS if heading not in headings]
    refuse(missing + [name for name, (_, text) in public.env_options(env).items() if not text])


def test_commands_and_their_options():
    missing = [name for name, command in main.commands.items() if not command.help]
    for name, command in main.commands.items():
        for one in command.params:
            word = (one.metavar or one.name.upper()).strip("[].")
            if not (one.help if isinstance(one, click.Option) else word in (command.help or "")):
                missing.append(f"{name} {one.opts[0]}")
    refuse(missing)
