"""Write the tables that a benchmark printed into the manual, each over the one with its header."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
_TABLE = re.compile(r"^(\|.*\|)\n\|[-|: ]+\|\n(?:\|.*\|\n)*", re.MULTILINE)


def write(subject: str, printed: str, docs: Path = DOCS) -> list[str]:
    """Replace the tables, and return the headers that no page has.

    A header is sought first in the subject's own page of timings. Tables that share a header
    replace those of one page in turn.
    """
    pages = sorted(docs.rglob("*.md"), key=lambda page: page != docs / "speed" / f"{subject}.md")
    tables: dict[str, list[str]] = {}
    for table in _TABLE.finditer(printed):
        tables.setdefault(table[1], []).append(table[0])

    def renewed(old: re.Match[str]) -> str:
        return tables[old[1]].pop(0) if tables.get(old[1]) else old[0]

    for page in pages:
        text = page.read_text()
        if (new := _TABLE.sub(renewed, text)) != text:
            page.write_text(new)
    return [header for header, left in tables.items() if left]
