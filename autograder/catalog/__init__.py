"""Finds an exercise by name: an instructor's own first, then the course's."""

import importlib
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.catalog import instructor_folder
from autograder.errors import CourseError
from autograder.notebooks import CONFIG_FILE, notebook_of

if TYPE_CHECKING:
    from autograder.checks.exercise import Exercise

KEYS_FOLDER = "keys"
_PACKAGE = Path(__file__).resolve().parents[1]


class UnknownExercise(CourseError):
    pass


def find(name: str, root: Path | None = None) -> "Exercise":
    """The exercise of this name, from `root`/keys/*.py if it is there."""
    return choose(name, own(root))


def choose(name: str, instructors: Mapping[str, "Exercise"]) -> "Exercise":
    """As `find`, given what `own` returned. That reads the folder, which is slow."""
    if exercise := instructors.get(name) or of_notebook(notebook_of(name)).get(name):
        return exercise
    raise UnknownExercise(f"There is no exercise named {name!r}. Names look like '2.2' or '2b.1'.")


def own(root: Path | None) -> dict[str, "Exercise"]:
    """The instructor's exercises in `root`/keys/*.py, by name."""
    return instructor_folder.load(root / KEYS_FOLDER) if root else {}


@cache
def of_notebook(notebook: str) -> dict[str, "Exercise"]:
    """The exercises of one of the course's own notebooks, such as `2a`, by name."""
    exercises: dict[str, Exercise] = {}
    for path in _notebook_files(notebook, "keys*.py"):
        module = importlib.import_module(f"autograder.exercises.{path.parent.name}.{path.stem}")
        for exercise in module.EXERCISES:
            if exercises.setdefault(exercise.name, exercise) is not exercise:
                raise CourseError(f"{path} has a second key for exercise {exercise.name}.")
    return exercises


def specimens(notebook: str) -> dict[str, dict[str, list[dict[str, str]]]]:
    """Other answers as a student would type them, by exercise and then `right` or `wrong`."""
    found: dict[str, dict[str, list[dict[str, str]]]] = {}
    for path in _notebook_files(notebook, "specimens*.toml"):
        for name, kinds in tomllib.loads(path.read_text("utf-8")).items():
            for kind, answers in kinds.items():
                found.setdefault(name, {}).setdefault(kind, []).extend(answers)
    return found


def _notebook_files(notebook: str, pattern: str) -> list[Path]:
    paths = (_PACKAGE / "exercises").glob(f"nb*/{pattern}")
    return sorted(path for path in paths if path.parent.name.partition("_")[0] == f"nb{notebook}")


def course_root(start: Path) -> Path | None:
    """The instructor's course folder that holds `start`, if there is one."""
    folders = (start, *start.parents)
    return next((f for f in folders if (f / CONFIG_FILE).is_file()), None)
