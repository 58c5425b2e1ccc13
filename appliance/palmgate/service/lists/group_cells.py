"""Several groups in one cell, where a group's own name may have a comma too."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

_SEPARATORS = ",;|\n"
_PART = re.compile(rf'\s*(?:"((?:[^"]|"")*)"\s*(?=[{_SEPARATORS}]|$)|([^{_SEPARATORS}]+))')
# As in CN=Office,OU=Groups,DC=example,DC=com. Only the first part of each is a group's name.
_IN_A_DIRECTORY = re.compile(r"(?:^|[;|\n]|(?<!,) )\s*CN=((?:\\.|[^,;|\n\\])+)", re.IGNORECASE)
MAX_PARTS_OF_A_NAME = 8


def split_groups(cell: str, exists: Callable[[str], bool]) -> list[str]:
    """Parts stay together if they are in quotes, or are the name of a group that exists."""
    if _IN_A_DIRECTORY.match(cell) and not exists(cell):
        return [re.sub(r"\\(.)", r"\1", name).strip() for name in _IN_A_DIRECTORY.findall(cell)]
    parts = [part for part in _PART.finditer(cell) if part[0].strip()]
    names, first = [], 0
    while first < len(parts):
        for last in reversed(range(first, min(first + MAX_PARTS_OF_A_NAME, len(parts)))):
            if exists(name := cell[parts[first].start() : parts[last].end()].strip()):
                break
        else:
            quoted = parts[first][1]
            name = name if quoted is None else quoted.replace('""', '"')
        names.append(name)
        first = last + 1
    return names


def join_groups(names: Iterable[str]) -> str:
    return "; ".join(map(_quoted, names))


@lru_cache(maxsize=4096)
def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if re.search(f'[{_SEPARATORS}"]', name) else name
