"""The attacks of notebook 1b, and the synthetic tables that answers are tried on."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from autograder.keys import (
    AnswerFailed,
    Case,
    Mistake,
    Plain,
    is_number,
    is_sequence,
    show,
)

Table: TypeAlias = list[dict[str, Any]]
Group: TypeAlias = tuple[Any, ...]

STAFF, GUARD = range(1, 13), 4
MOST_QUERIES = 100
# Values that differ, though a join, a hash, rounding or tidying would merge them or drop one.
_LOOK_ALIKES: list[list[Any]] = [
    ["a", "A", "a ", "", "unknown", *(f"a{mark}a" for mark in ("", *"|, _-;:/"))],
    [0, -1, -2],
    [0.1, 0.1000001, 0.0],
]


def grouped(table: Table, columns: Sequence[str]) -> dict[Group, Table]:
    groups: dict[Group, Table] = {}
    for row in table:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    return groups


def unique_rows(table: Table, columns: Sequence[str]) -> int:
    return sum(len(rows) == 1 for rows in grouped(table, columns).values())


def matches(released: Table, named: Table, columns: Sequence[str]) -> list[tuple[Table, Table]]:
    """Each group of patients, with the residents who share its combination."""
    residents = grouped(named, columns)
    return [(rows, residents[group]) for group, rows in grouped(released, columns).items()]


def linked(released: Table, named: Table, columns: Sequence[str]) -> dict[str, str]:
    pairs = matches(released, named, columns)
    return {people[0]["name"]: rows[0]["diagnosis"] for rows, people in pairs if len(people) == 1}


def guessed_link(pick: slice, message: str, *, lone_rows: bool) -> Mistake:
    def formula(released: Table, named: Table, columns: Sequence[str]) -> dict[str, str]:
        return {
            person["name"]: rows[-1]["diagnosis"]
            for rows, people in matches(released, named, columns)
            if len(rows) == 1 or not lone_rows
            for person in people[pick]
        }

    return Mistake(formula, message)


def homogeneous(table: Table, columns: Sequence[str]) -> dict[Group, str]:
    return {
        group: rows[0]["diagnosis"]
        for group, rows in grouped(table, columns).items()
        if len(grouped(rows, ["diagnosis"])) == 1
    }


def homogeneous_if_alone(alone: bool, message: str) -> Mistake:
    def formula(table: Table, columns: Sequence[str]) -> dict[Group, str]:
        groups, found = grouped(table, columns), homogeneous(table, columns)
        return {group: found[group] for group in found if (len(groups[group]) == 1) == alone}

    return Mistake(formula, message)


def rows_of(columns: str, *rows: str) -> Table:
    return [dict(zip(columns.split(), row.split(), strict=True)) for row in rows]


def towns(rng: np.random.Generator) -> list[Case]:
    """Residents, the patients among them, and columns to match on, from sparse to crowded."""
    values: dict[str, list[Any]] = {
        "district": ["Harbour", "Market", "Quarry"],
        "year": [1961, 1974, 1988, 1995],
        "sex": ["F", "M"],
    }
    cases: list[Case] = []
    for size, width in [(1, 2), (5, 1), (9, 2), (12, 2), (20, 3), (30, 3), (45, 3), (40, 1)]:
        people = [{c: v[rng.integers(len(v))] for c, v in values.items()} for _ in range(size)]
        patients = [
            people[index] | {"diagnosis": ["flu", "flu", "asthma", "cancer"][rng.integers(4)]}
            for index in rng.permutation(size)[: 1 + 2 * size // 3]
        ]
        named = [row | {"name": f"resident-{index:04d}"} for index, row in enumerate(people)]
        columns = rng.permutation(list(values))[:width].tolist()
        cases.append({"table": patients, "released": patients, "named": named, "columns": columns})
    nobody = {"table": [], "released": [], "named": cases[1]["named"], "columns": ["sex"]}
    return [*cases, birthdays(rng), *map(look_alikes, _LOOK_ALIKES), nobody]


def towns_and_a_crowd(rng: np.random.Generator) -> list[Case]:
    """A group can be 99.9% alike and not homogeneous."""
    crowd = rows_of("sex diagnosis", *["F flu"] * 1000, "F asthma", "F flu")
    return [*towns(rng), {"table": crowd, "columns": ["sex"]}]


def look_alikes(values: list[Any]) -> Case:
    """Everybody here is unique."""
    pairs = [*((values[0], v) for v in values), *((v, values[0]) for v in values[1:])]
    people = [
        {"home": home, "work": work, "name": f"resident-{at:04d}"}
        for at, (home, work) in enumerate(pairs)
    ]
    diagnoses = itertools.cycle(["flu", "", "none", "healthy", "unknown"])
    patients = [{"home": home, "work": work, "diagnosis": next(diagnoses)} for home, work in pairs]
    return {"table": patients, "released": patients, "named": people, "columns": ["home", "work"]}


def birthdays(rng: np.random.Generator) -> Case:
    """What random towns lack: values that two columns share, and one dissenter in a crowd."""
    crowd = ["flu"] * 24
    crowd.insert(rng.integers(13, 23), "asthma")
    groups = {(1, 11): ["cancer"], (11, 1): ["flu"], (2, 2): crowd, (2, 3): ["asthma"] * 12}
    patients = [
        {"day": day, "month": month, "diagnosis": diagnosis}
        for (day, month), diagnoses in groups.items()
        for diagnosis in diagnoses
    ]
    named = [
        {"day": row["day"], "month": row["month"], "name": f"resident-{index:04d}"}
        for index, row in enumerate(patients)
    ]
    return {"table": patients, "released": patients, "named": named, "columns": ["day", "month"]}


def read_queries(name: str, queries: Plain) -> list[set[int]]:
    if len(queries) > MOST_QUERIES:
        raise AnswerFailed(f"`{name}` holds over {MOST_QUERIES} queries. A handful is enough.")
    for query in queries:
        if not (is_sequence(query) or isinstance(query, set)):
            raise AnswerFailed(
                f"`{name}` should be a list of queries, each a list itself, such as "
                f"`[[1, 2, 3, 4]]`. It holds `{show(query)}`."
            )
        people = query.tolist() if isinstance(query, np.ndarray) else query
        if not all(is_number(p) and p in STAFF for p in people) or len(set(people)) < len(people):
            raise AnswerFailed(
                f"The query `{show(query)}` should hold staff numbers from 1 to 12, none twice."
            )
    return [set(map(int, query)) for query in queries]


def isolates_target(target: int, added: Plain, subtracted: Plain) -> str:
    plus, minus = read_queries("added", added), read_queries("subtracted", subtracted)
    for query in plus + minus:
        if len(query) < GUARD:
            raise AnswerFailed(
                f"The service refuses `{show(sorted(query))}`: it covers fewer than {GUARD} "
                "people.",
                misconception="Asks about too small a group",
            )
    for one, other in itertools.combinations(plus + minus, 2):
        if len(one ^ other) < GUARD:
            raise AnswerFailed(
                f"The service refuses the pair `{show(sorted(one))}` and `{show(sorted(other))}`: "
                f"they differ in fewer than {GUARD} people.",
                misconception="Asks two queries that are too alike",
            )
    weights = Counter(itertools.chain(*plus))
    weights.subtract(itertools.chain(*minus))
    if others := [person for person in STAFF if weights[person] and person != target]:
        raise AnswerFailed(
            f"The service answers, but the salaries of `{show(others)}` do not cancel. Everyone "
            "but the target must be added as often as they are subtracted.",
            misconception="Leaves other people in the difference",
        )
    if weights[target] != 1:
        raise AnswerFailed(
            f"Everyone else cancels, but you are left with {weights[target]} times the target's "
            "salary. It must be added once more than it is subtracted.",
            misconception="Counts the target the wrong number of times",
        )
    return (
        f"All {len(plus + minus)} queries are allowed, and only person {target}'s salary is left."
    )


def agreement(
    n: int, groups: list[list[int]], counts: list[int]
) -> dict[tuple[int, ...], np.ndarray]:
    """For every table, how far each of its counts lies above the published one."""
    tables = list(itertools.product([0, 1], repeat=n))
    members = np.array([[person in group for group in groups] for person in range(n)])
    return dict(zip(tables, np.array(tables) @ members - counts, strict=True))


def tables_where(test: Callable[[np.ndarray], Any]) -> Callable[..., set[tuple[int, ...]]]:
    return lambda n, groups, counts: {
        table for table, gaps in agreement(n, groups, counts).items() if test(gaps)
    }


consistent = tables_where(lambda gaps: not gaps.any())


def streets(rng: np.random.Generator) -> list[Case]:
    # Random cases seldom fit the table of all zeros or of all ones, so these two do.
    cases: list[Case] = [{"n": 3, "groups": [[0, 2]], "counts": [count]} for count in (0, 2)]
    for n, published in [(4, 1), (5, 3), (6, 2), (7, 9)]:
        secret = rng.integers(2, size=n)
        groups = [
            sorted(rng.permutation(n)[: rng.integers(2, n)].tolist()) for _ in range(published)
        ]
        cases.append({"n": n, "groups": groups, "counts": [int(secret[g].sum()) for g in groups]})
    return [
        *cases,
        {"n": 1, "groups": [[0]], "counts": [1]},
        # The same group twice, and the largest street.
        {"n": 2, "groups": [[0, 1], [0, 1]], "counts": [1, 1]},
        {"n": 10, "groups": [list(range(10)), [9]], "counts": [9, 1]},
        # One table is left before the last count rules it out.
        {"n": 2, "groups": [[0, 1], [0]], "counts": [2, 0]},
        # Every table fits, and none does.
        {"n": 10, "groups": [[]], "counts": [0]},
        *({"n": 2, "groups": [[0, 1], again], "counts": [1, 2]} for again in ([0, 1], [1, 0])),
        *({"n": 2, "groups": [group], "counts": [len(group) + 1]} for group in ([], [0, 1])),
    ]
