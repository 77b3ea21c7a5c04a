"""The manual's pages as text: their code blocks, their generated parts and their glossary terms."""

import re
from importlib import import_module
from pathlib import Path

DOCS = Path(__file__).absolute().parents[1]
ROOT = DOCS.parent
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
GLOSSARY = DOCS / "glossary.md"

BLOCK = re.compile(r"^```(python|bash|toml)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
GENERATED = re.compile(r'^\[.*\]\((?:\.\./)*generated/(\w+)\.py "(.*)"\)$', re.MULTILINE)
"""A link to a file in `generated/`, alone on its line. Its title is the call whose result replaces it on the site."""
_NOT_PROSE = re.compile(
    r"^```\w*\n.*?^```$|^\$\$.*?\$\$|^(?:#|```)[^\n]*|`[^`\n]+`|\$[^$\n]+\$|!\[.*?\]|(?<=\])\(.*?\)|<[^>\n]+>",
    re.MULTILINE | re.DOTALL,
)
_EXPLAINED = re.compile(r"\[[^\[\]]+\]|\*\*.+?\*\*", re.DOTALL)


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def with_generated(text: str) -> str:
    return GENERATED.sub(lambda link: eval(link[2], vars(import_module(f"generated.{link[1]}"))), text)


def unexplained_terms(text: str) -> dict[str, tuple[int, int]]:
    """Where the prose first uses each glossary term, if that is neither in a link nor in bold."""
    prose = _NOT_PROSE.sub(lambda part: "\0" * len(part[0]), GENERATED.sub(lambda link: "\0" * len(link[0]), text))
    explained = [range(*part.span()) for part in _EXPLAINED.finditer(prose)]
    found = {}
    for term in re.findall(r"^## (.+)", GLOSSARY.read_text("utf-8"), re.MULTILINE):
        first = re.search(r"(?<![\w-])" + term.replace(" ", r"[\s-]") + r"s?\b", prose, re.IGNORECASE)
        if first and not any(first.start() in span for span in explained):
            found[term] = first.span()
    return found


def with_terms_linked(text: str, glossary: str) -> str:
    """Docstrings hold no links, so the site adds those to the glossary."""
    for term, (start, end) in sorted(unexplained_terms(text).items(), key=lambda item: item[1], reverse=True):
        text = f"{text[:start]}[{text[start:end]}]({glossary}#{anchor(term)}){text[end:]}"
    return text
