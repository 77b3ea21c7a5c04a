"""Keeping users' names as text in the files that we write."""

import re

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def spreadsheet_safe(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from reading the cell as a formula."""
    line = one_line(text)
    return "'" + line if line.startswith(("=", "+", "-", "@")) else line


def markdown_safe(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$!#@:])", r"\\\1", one_line(text))


def latex_safe(text: str) -> str:
    return one_line(text).translate(str.maketrans(_LATEX))
