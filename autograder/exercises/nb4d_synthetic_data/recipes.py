"""Recipes for the inputs that the prompts of 4d allow."""

import numpy as np

from autograder.keys import Case, Picker


def _sizes(pick: Picker, columns: int) -> list[int]:
    return [int(size) for size in pick.rng.integers(1, pick.one_of(3, 5, 8), columns)]


def _rows(pick: Picker, count: int, sizes: list[int]) -> np.ndarray:
    return np.asarray(pick.codes((count, len(sizes)), 720_720) % np.array(sizes))


def _bins(pick: Picker) -> int:
    """A number in an answer's code may limit the bins, or the levels above them."""
    bins, levels = pick.size(1, 4096, 2**17), pick.number(1, 1, 1, reach=[17])
    return 1 << (int(levels) if levels in range(12, 18) else (bins - 1).bit_length())


def table_to_measure(pick: Picker) -> Case:
    sizes, count = _sizes(pick, pick.width(1, 40, 5000)), pick.size(0, 2000, 200_000)
    sizes[-1] = max(pick.one_of(sizes[-1], sizes[-1], 2, 300), len(sizes) * (len(sizes) > 12))
    return {"rows": _rows(pick, count, sizes), "sizes": sizes, "epsilon": pick.number(1e-7, 1, 1e4)}


def noisy_counts(pick: Picker) -> Case:
    size = pick.size(1, 2000, 200_000)
    noisy, total = pick.values(size, 10, 1e7, integers=True), size * pick.number(0.002, 4, 1e4)
    # Counts that are nearly valid still have to be moved.
    if pick.one_of(False, False, False, True) and noisy.any():
        noisy = np.abs(noisy)
        total = noisy.sum().item() + 0.003 * size
    return {"noisy": noisy, "total": total}


def columns_to_draw(pick: Picker) -> Case:
    """Many codes in one column, and as many columns."""
    width = pick.width(1, 16, 3000)
    sizes = [width, *_sizes(pick, width if width > 12 else pick.one_of(0, 1, 2))]
    distributions = [pick.chances(size, least=1e-10) for size in sizes]
    return {"distributions": distributions, "count": pick.size(1, 1000, 200_000)}


def children_to_draw(pick: Picker) -> Case:
    children = pick.width(1, 24, 5000)
    lines = min(children, 10**6 // children) if children > 12 else pick.one_of(1, 2, 5)
    table = pick.values((lines, children), 10, 1e7, signed=False, integers=True)
    # A guard of 1e-12 in the divisor would matter to a smaller total.
    if table.dtype.kind == "f":
        table *= np.maximum(1, 2e-4 / (table.sum(axis=1, keepdims=True) + 1e-99))
    table[: pick.one_of(0, 0, 1)] = 0
    parent = pick.codes(pick.size(0, 1000, 200_000), lines)
    parent[-1:] = lines - 1
    return {"parent": parent, "table": table}


def measurements(pick: Picker) -> Case:
    """Each cell is also measured alone, so that there is one best answer."""
    cells = pick.width(1, 60, 1100)
    queries = np.vstack(
        [pick.codes((pick.size(0, 1000, 200_000), cells), 2), np.eye(cells, dtype=int)]
    )
    scales = pick.number(3e-4, 1, 1000) * np.array([1, 2, 5, 40])[pick.codes(len(queries), 4)]
    if (blur := pick.number(1, 1, 1, reach=[2e5])) > 1:  # One more cell, measured alone and badly.
        queries = np.pad(queries, (0, 1))
        queries[-1, -1] = 1
        scales = np.append(scales, blur * scales.min())
    answers = pick.values(len(queries), 50, 1e5, integers=True)
    return {
        "queries": queries.astype(pick.one_of(int, float)),
        "answers": answers,
        "scales": scales.astype(pick.one_of(scales.dtype, float)),
    }


def histogram(pick: Picker) -> Case:
    counts = pick.values(_bins(pick), 8, 1e7, signed=False).astype(int)
    return {
        "counts": counts.astype(pick.one_of(int, int, float)),
        "epsilon": pick.number(1e-7, 1, 1e4),
    }


def tree_range(pick: Picker) -> Case:
    bins = _bins(pick)
    start, stop = sorted(pick.rng.integers(bins + 1, size=2).tolist())
    if bins > 32:  # So many of the bins that nearly every level gives a node.
        start = pick.one_of(start % 8 | 1, start % 8 | 1, 0, bins // 2 - 1)
        stop = bins - stop % 8
    tree = pick.values(2 * bins - 1, 30, 1e7, integers=True)
    return {"tree": tree, "start": start, "stop": stop}


def copy_to_score(pick: Picker) -> Case:
    count = pick.size(1, 3000, 200_000)
    sizes = _sizes(pick, min(pick.width(2, 13, 120), 3 if count > 12 else 120))
    sizes[0] = pick.whole(1, 4, 5000) if len(sizes) < 6 else sizes[0]
    real, synthetic = (
        _rows(pick, n, sizes) for n in (count, pick.one_of(count, count // 3 + 1, count + 2))
    )
    return {"real": real, "synthetic": synthetic, "sizes": sizes}
