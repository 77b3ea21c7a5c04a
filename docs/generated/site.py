"""What the site takes from outside `docs/`."""

from building.pages import ROOT


def root_page(name: str) -> str:
    """A page at the top of the repository, without its title."""
    text = (ROOT / name).read_text("utf-8").partition("\n")[2]
    return text.replace("](docs/", "](")


def report() -> str:
    """The extension writes the page."""
    return (
        '<p><a href="_static/report.html">Open the report in the whole window.</a></p>\n'
        '<iframe src="_static/report.html" title="The report of the reference results"></iframe>'
    )
