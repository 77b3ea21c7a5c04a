"""Who sends to whom: the built-in patterns, and Iroko's traffic files."""

import csv
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.support.options import choice, plain

PATTERNS = ("contended", "iroko", "stride", "random", "hotspot", "bursty")
MAX_FILE_BYTES = 10_000_000

_CONTENDED = [9, 13, 12, 5, 13, 10, 0, 6, 4, 3, 15, 8, 14, 7, 6, 1]
_CONTENDED_CORES = [1, 1, 1, 0, 0, 1, 0, 0, 3, 1, 1, 1, 0, 2, 3, 3]
_IROKO = [1, 0, 4, 14, 6, 2, 11, 5, 9, 10, 8, 15, 13, 12, 3, 7]


def pattern_name(traffic: Any) -> str | None:
    """`None` for the path of a file."""
    if isinstance(traffic, str) and plain(traffic) in PATTERNS:
        return plain(traffic)
    if isinstance(traffic, os.PathLike) or (isinstance(traffic, str) and Path(traffic).expanduser().is_file()):
        return None
    return choice("traffic pattern or file", traffic, PATTERNS)


def build_flows(traffic: Any, k: int, instance: int) -> np.ndarray:
    """Rows of (source, destination, core switch)."""
    pattern, hosts = pattern_name(traffic), k**3 // 4
    if pattern == "contended" and k == 4:
        return np.column_stack([np.arange(hosts), _CONTENDED, _CONTENDED_CORES])
    if pattern is None:
        sources, destinations = read_traffic_file(Path(traffic).expanduser(), k).T
    else:
        sources, destinations = np.arange(hosts), _destinations(pattern, k, instance)
    return np.column_stack([sources, destinations, (sources + destinations) % (k // 2) ** 2])


def _destinations(pattern: str, k: int, instance: int) -> np.ndarray:
    hosts, pod = k**3 // 4, (k // 2) ** 2
    sources = np.arange(hosts)
    random = np.random.RandomState(instance)  # The generator whose numbers NumPy promises never to change.
    if pattern == "iroko":
        if k != 4:
            raise ValueError('traffic="iroko" has 16 hosts, so it needs k=4')
        return np.array(_IROKO)
    if pattern == "stride":
        return (sources + pod) % hosts
    if pattern == "contended":
        return (sources // pod + random.randint(1, k, hosts)) % k * pod + random.randint(pod, size=hosts)
    destinations = (sources + random.randint(1, hosts, hosts)) % hosts
    if pattern == "hotspot":
        destinations[1::2] = 0
    return destinations


def read_traffic_file(path: Path, k: int) -> np.ndarray:
    """The (source, destination) pairs in the `src` and `dst` columns. Other columns are ignored."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    first, delimiter, header = _find_header(path, lines)
    columns, pairs = [header.index("src"), header.index("dst")], []
    reader = csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not any(cells) or cells[0].startswith("#") or [cell.lower() for cell in cells] == header:
                continue
            source, destination = (_host(cells[column] if column < len(cells) else "", k) for column in columns)
            if source == destination:
                raise ValueError(f"{cells[columns[0]]} sends to itself")
            pairs.append((source, destination))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}, line {first + 1 + reader.line_num}: {error}") from None
    if not pairs:
        raise ValueError(f"{path} has a header but no flows")
    return np.array(pairs)


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:1000]):
        for delimiter in ",;\t| ":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip().lower() for cell in cells]
            if "src" in names and "dst" in names:
                if names.count("src") + names.count("dst") > 2:
                    raise ValueError(f"{path}, line {index + 1}: src or dst heads two columns")
                return index, delimiter, names
    raise ValueError(f"{path} has no header row with src and dst columns; it must be CSV text in UTF-8")


def _host(address: str, k: int) -> int:
    """Iroko's address 10.e.0.j is the j-th host on the e-th edge switch."""
    half = k // 2
    found = re.fullmatch(r"10\.(\d{1,3})\.0\.(\d{1,3})", address)
    if not found or not (1 <= int(found[1]) <= k * half and 1 <= int(found[2]) <= half):
        raise ValueError(f"unknown host {address!r}; with k={k} they run from 10.1.0.1 to 10.{k * half}.0.{half}")
    return half * (int(found[1]) - 1) + int(found[2]) - 1
