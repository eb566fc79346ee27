"""Recipes for the inputs that the prompts of 4e allow."""

from autograder.keys import Case, Picker


def loader(pick: Picker) -> Case:
    rows, batch_size = pick.whole(1, 1400, 10**7), pick.whole(1, 64, 10**6)
    return {"rows": rows, "batch_size": batch_size, "epochs": pick.whole(1, 10, 1000)}


def owners(pick: Picker) -> Case:
    size = pick.size(1, 3000, 200_000)
    # A right answer may pass over the whole table for each person, so people stay few.
    count = min(size // pick.one_of(2, 4, 30) + 1, 1501)
    first = round(pick.number(1, 1, 1000, reach=[200_000])) - 1
    people = first + pick.codes(size, count) * pick.one_of(1, 1, 37)
    if size > 3000:
        people[-1] = people.max() + 1  # so that a late row is among somebody's first
    return {"people": people, "most_rows": pick.width(1, 100, 5000)}


def tuning(pick: Picker) -> Case:
    runs = pick.whole(1, 5, 500)
    # A right answer may merge the scores into one step, whose σ must be at least 0.05.
    least_noise = round(max(0.3, 0.06 * runs**0.5), 2)
    return {
        "runs": runs,
        "noise_multiplier": pick.number(0.3, 3, 100),
        "score_noise": pick.number(least_noise, 8, 3000),
        "steps": round(pick.number(1, 60, 2000, reach=[50_000])),
        "sample_rate": pick.number(0.001, 0.1, 1),
        "delta": pick.number(1e-12, 1e-5, 0.01),
    }
