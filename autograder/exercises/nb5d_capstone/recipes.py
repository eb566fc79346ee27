"""Recipes for the inputs that the prompts of 5d allow."""

import numpy as np

from autograder.keys import Case, Picker

STAY = [("patient", "i8"), ("nights", "i8")]


def stays(pick: Picker) -> Case:
    table = np.zeros(pick.size(0, 13_000, 200_000), STAY)
    people = len(table) // pick.one_of(2, 4, 30) + 1
    table["patient"] = pick.codes(len(table), people) * pick.one_of(1, 3, 70_000 // people + 1)
    table["nights"] = 1 + pick.values(len(table), 4, 364, signed=False)
    return {"stays": table, "cap": pick.whole(1, 20, 100_000, 365)}


def demands(pick: Picker) -> Case:
    parts = pick.size(1, 300, 100_000)
    sensitivities, tolerances = (
        pick.values(parts, usual, 1e7, signed=False, integers=True) for usual in (5, 60)
    )
    return {
        "sensitivities": (sensitivities + 1) * pick.number(1e-7, 1, 100),
        "tolerances": (tolerances + 1) * pick.number(1e-7, 1, 100),
        "total": pick.number(1e-7, 3, 1e7),
    }


def audited_reports(pick: Picker) -> Case:
    """Rounded reports tie with their medians. Many columns move together, or no run is in all."""
    runs = 2 * (pick.size(1, 6000, 100_000) + pick.one_of(20, 50))
    columns = pick.width(1, 30, 3000)
    moved = pick.rng.permutation(columns)[: pick.one_of(1, 2, 3, columns, columns)].tolist()
    reports = pick.rng.laplace(size=(2, runs, columns))
    reports[:, :, moved[2:-1]] = reports[:, :, moved[:1]]
    reports += pick.values(columns, 50, 1e7)
    reports[0][:, moved] += pick.number(0.5, 2, 20)
    reports = pick.one_of(reports, 1e-7 * reports, reports.round().astype(int))
    return {
        "reports": reports[0],
        "other_reports": reports[1],
        "moved": moved,
        "alpha": pick.number(1e-12, 0.05, 0.9),
    }
