"""The notebook that goes into autograded/, for Formgrader and feedback."""

import json
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder import catalog
from autograder.checks.verdict import Verdict
from autograder.grading.display.mathml import cleaned_with_formulas
from autograder.grading.display.sanitise import as_literal, clean_markdown, clean_text
from autograder.grading.intake.folders import overlay
from autograder.grading.intake.master import Master, MasterCell
from autograder.grading.intake.rebuild import Cell
from autograder.grading.job import Job
from autograder.grading.outcome import NotebookOutcome
from autograder.notebooks import exercise_name, read_cells
from autograder.sandbox.scratch import write_files
from autograder.student.display.markup import rich

if TYPE_CHECKING:
    from autograder.checks.exercise import Exercise

EXERCISE = "dpcourse_exercise"
"""A marked cell's metadata: its exercise's name and title, so that pages need not load the keys."""
_RUBRIC_HEADING = re.compile(r"\A\**Rubric[.:]\**\s*")


def autograded(
    master: Master, cells: list[Cell], failure: str | None, instructors: Mapping[str, "Exercise"]
) -> bytes:
    written = []
    if failure:
        notice = as_literal(f"This notebook could not be graded: {failure}")
        written.append(_markdown("not-graded", notice, "notice"))
    for index, cell in enumerate(cells):
        written.append(_as_json(cell, index))
        if not (cell.master and cell.master.is_marked and master.uses_checks):
            continue
        if exercise := _exercise_of(cell.master, instructors):
            written[-1]["metadata"][EXERCISE] = {"name": exercise.name, "title": exercise.title}
            if cell.master.is_answer:
                rubric = _RUBRIC_HEADING.sub("", exercise.explanation)
                rubric = f"**Rubric, for the marker.** {rubric}"
                written.append(_markdown(f"rubric-{index}", rubric, "rubric"))
    metadata = {"kernelspec": master.kernelspec} if master.kernelspec else {}
    metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    notebook = {"cells": written, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook).encode()


def _exercise_of(cell: MasterCell, instructors: Mapping[str, "Exercise"]) -> "Exercise | None":
    """The one that the cell checks, or else the one that its id names."""
    cell_id = str(cell.grade_id)
    for name in [cell.check.exercise] if cell.check else [exercise_name(cell_id), cell_id]:
        with suppress(catalog.UnknownExercise):
            return catalog.choose(name, instructors)
    return None


def read_copy(path: Path) -> list[dict[str, Any]]:
    """Its cells, or none if the copy is lost or damaged and must be made again."""
    try:
        return read_cells(path)
    except (OSError, ValueError, LookupError, TypeError):
        return []


def verdict_output(verdict: Verdict, points: float) -> dict[str, Any]:
    """Only what a student may be shown: a finding's detail could give a key away."""
    lines = [f"{verdict.status.capitalize()}: {verdict.score(points):g} of {points:g}"]
    lines += [f"{item.name}: {item.message}" for item in verdict.findings if item.message]
    # Formgrader's own MathJax needs the network, and passes over plain text.
    data = {"text/plain": clean_text("\n".join(lines)), "text/html": "".join(map(_as_html, lines))}
    return {"output_type": "display_data", "data": data, "metadata": {}}


@lru_cache(maxsize=1024)  # Most lines are a score, or a key's fixed wording.
def _as_html(line: str) -> str:
    return str(cleaned_with_formulas(rich(line)))


def error_output(message: str) -> dict[str, Any]:
    message = clean_text(message)
    return {"output_type": "error", "ename": "Stopped", "evalue": message, "traceback": [message]}


def _markdown(cell_id: str, source: str, tag: str) -> dict[str, Any]:
    return {"id": cell_id, "cell_type": "markdown", "metadata": {"tags": [tag]}, "source": source}


def _as_json(cell: Cell, index: int) -> dict[str, Any]:
    written: dict[str, Any] = {
        "id": cell.master.id if cell.master else f"added-{index}",
        "cell_type": cell.cell_type,
        "metadata": dict(cell.master.metadata) if cell.master else {"tags": ["added"]},
        "source": cell.source,
    }
    if cell.cell_type == "code":
        return written | {"execution_count": None, "outputs": cell.outputs}
    if not cell.by_student:
        return written | ({"attachments": cell.attachments} if cell.attachments else {})
    # nbconvert writes a raw cell into the page as it is.
    is_markdown = cell.cell_type == "markdown"
    safe = clean_markdown(cell.source, cell.attachments) if is_markdown else as_literal(cell.source)
    if safe != cell.source:
        written["metadata"]["dpcourse"] = {"unsafe_source": cell.source}
    return written | {"cell_type": "markdown", "source": safe}


def write_copies(folder: Path, job: Job, outcomes: list[NotebookOutcome]) -> None:
    """Replace the autograded folder, which is never seen half-written."""
    files = {name: data for name, data in job.files.items() if ".ipynb" not in name.lower()}
    given = job.assignment.files.items()  # The marker should see the student's own modules.
    files = overlay(
        files, {name: data for name, data in given if name not in job.assignment.modules_given}
    )
    files = overlay(job.assignment.files, files)
    files |= {f"{item.name}.ipynb": item.notebook for item in outcomes if item.notebook}
    new, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    write_files(new, files)
    if folder.exists():
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)
