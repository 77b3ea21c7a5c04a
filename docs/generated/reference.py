"""The reference, from the docstrings and the commands' help."""

import inspect
import re
import textwrap

import click

from building import public
from fair_envs.cli import main


def definitions(entries: dict[str, str]) -> str:
    return "".join(f"{term}\n: {' '.join(text.split())}\n\n" for term, text in entries.items())


def _described(item: public.Item) -> str:
    fence = "`" * (5 if item.kind == "class" else 4)
    arguments = {f"`{name}`": text for name, text in item.doc.arguments.items() if name in item.parameters}
    sections = definitions(arguments | item.doc.sections)
    members = "".join(map(_described, item.members))
    return f"{fence}{{py:{item.kind}}} {item.name}{item.signature}\n\n{item.doc.text}\n\n{sections}{members}{fence}\n\n"


def package(name: str) -> str:
    """Everything that a package exports."""
    items = sorted((item for key, item in public.items().items() if key.rpartition(".")[0] == name), key=_order)
    shown = (_described(_with_settings_linked(item)._replace(name=item.name.rpartition(".")[2])) for item in items)
    return f"```{{py:module}} {name}\n```\n\n" + "".join(shown)


def others() -> str:
    return "".join(_described(public.items()[name]) for name in public.OTHERS)


def _order(item: public.Item) -> tuple[bool, str]:
    return item.kind == "class", item.name.lower()


def _with_settings_linked(item: public.Item) -> public.Item:
    """An algorithm's settings are on its own page."""
    name = item.name.removeprefix("baselines.")
    if name not in public.agents():
        return item
    page = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
    text = f"It takes the arguments of {{py:class}}`Agent`, and [its own settings](../algorithms/{page}.md#settings)."
    return item._replace(signature="", doc=item.doc._replace(text=f"{item.doc.text}\n\n{text}"))


def commands() -> str:
    top = click.Context(main, info_name="fair-envs")
    contexts = [click.Context(command, top, name) for name, command in main.commands.items()]
    return "".join(map(_command, [top, *contexts]))


def _command(context: click.Context) -> str:
    command, parts = context.command, [f"## {context.command_path}"]
    parts.append(f"```text\n{context.command_path} {' '.join(command.collect_usage_pieces(context))}\n```")
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        if paragraph.startswith("\b"):  # Click keeps such a paragraph's lines as they are.
            paragraph = f"```text\n{textwrap.dedent(paragraph[2:])}\n```"
        parts.append(paragraph)
    options = (parameter for parameter in command.params if isinstance(parameter, click.Option))
    records = filter(None, (option.get_help_record(context) for option in options))
    return "\n\n".join([*parts, definitions({f"`{names}`": text.replace("*", r"\*") for names, text in records})])
