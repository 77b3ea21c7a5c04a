"""Keeping users' names as text in the files that we write."""

import re
import unicodedata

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
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_SET_AS_IS = "ßæÆøØœŒłŁı–—‘’“”…°±×µ§£€"


def one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def spreadsheet_safe(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from reading the cell as a formula."""
    line = one_line(text)
    return "'" + line if line.startswith(("=", "+", "-", "@")) else line


def markdown_safe(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$!#@:])", r"\\\1", one_line(text))


def latex_safe(text: str) -> str:
    """pdflatex stops at a character that it has no glyph for, so such a one is shown by its code point."""
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", one_line(text))))
    return re.sub(r"(?<=-)(?=-)|(?<=[!?`'])(?=[`'])", "{}", escaped)  # TeX would join these pairs.


def _latex_character(character: str) -> str:
    if character.isascii():
        return _LATEX.get(character, character)
    if character in _GREEK:
        name = unicodedata.name(character).rpartition(" ")[2].lower().replace("lamda", "lambda")
        return rf"$\{name.capitalize() if character.isupper() else name}$"
    base, *accents = list(unicodedata.normalize("NFD", character))
    is_accented = base.isascii() and len(accents) == 1 and accents[0] in _ACCENTS and ord(character) < 0x180
    return character if is_accented or character in _SET_AS_IS else f"{{[U+{ord(character):04X}]}}"
