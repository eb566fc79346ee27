"""What a student is told at once: whether each file was read, and each answer has the right form.

This is a run of its own, ahead of the marking. It meets no key, hidden input or hidden test, so
nothing that the student's code does in it can tell right from wrong.
"""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from autograder import catalog
from autograder.checks.public import PublicPart
from autograder.grading.intake.find_notebooks import Found, find_notebooks
from autograder.grading.intake.master import Master, Question
from autograder.grading.intake.rebuild import Cell
from autograder.grading.job import Job
from autograder.grading.marking.answer_cells import (
    AnswerCells,
    find_answer_cells,
    judge_with_helpers,
)
from autograder.grading.marking.blame import obstacle_behind
from autograder.grading.marking.illustrations import skip_illustrations
from autograder.grading.marking.judging import Judge
from autograder.grading.marking.own_versions import NoKey, OwnVersions
from autograder.grading.marking.runner import Runner
from autograder.notebooks import exercise_name
from autograder.sandbox.backend import Backend, NoSandbox

_LONGEST_ERROR = 300


@dataclass
class Receipt:
    """For one notebook."""

    notebook: str
    state: str
    is_ready: bool = False
    lines: list[str] = field(default_factory=list)


def check_forms(job: Job, backend: Backend, root: Path) -> list[Receipt]:
    masters = job.assignment.masters
    if job.refusal:
        found = {master.name: Found(cause=job.refusal) for master in masters}
    else:
        found = find_notebooks(job.assignment, job.files, job.links, backend.setup.limits)
    return [_receipt(job, master, found[master.name], backend, root) for master in masters]


def _receipt(job: Job, master: Master, found: Found, backend: Backend, root: Path) -> Receipt:
    if found.cause:
        advice = "It has no mark, which is not a mark of 0. Put this right, and submit again."
        return Receipt(master.name, "could not be read", lines=[f"Cause: {found.cause}.", advice])
    if not (found.rebuilt and found.file):
        advice = "It is not among your files, so it earns 0. Submit all the notebooks together."
        return Receipt(master.name, "not handed in", lines=[advice])
    cells, own = found.rebuilt.cells, OwnVersions(found.rebuilt, job.student, catalog.own(root))
    notes = [f"Note: {note.text}." for note in (*found.notes, *own.notes())]
    lines = [f"Read {found.file}.", *notes, ""]
    try:
        folder = str(PurePosixPath(found.file).parent)
        with Runner(backend, found.files, folder, 0, []) as runner:
            problems = dict(_problems(cells, runner, own))
    except NoSandbox:
        raise
    except Exception:
        traceback.print_exc()  # For staff. The marking may still succeed.
        lines.append("The form of your answers could not be checked. Speak to your instructor.")
        return Receipt(master.name, "read, but not checked", lines=lines)
    states = [_state(question, cells, problems) for question in master.questions]
    lines += [line for _, line in states]
    unready = sum(not is_ready for is_ready, _ in states)
    state = f"read; {unready} of {len(states)} not ready" if unready else "read; ready to be marked"
    return Receipt(master.name, state, not unready, lines)


def _problems(
    cells: list[Cell], runner: Runner, own: OwnVersions
) -> Iterator[tuple[str, list[str]]]:
    """What is amiss with the answers to each check, by its grade id."""
    skip_illustrations(cells)
    for cell in cells:
        if cell.master and cell.master.is_marked and not cell.is_answer:
            cell.runs = False  # It may hold a hidden test or a mark scheme.
    answer_cells = find_answer_cells(cells)
    due = {answering.last: check for check, answering in answer_cells.items()}
    for cell in cells:
        if cell.is_run:
            runner.run(cell)
        if check := due.get(cell):
            yield check.label, _try(check, answer_cells[check], cells, runner, own)


def _try(
    check: Cell, answering: AnswerCells, cells: list[Cell], runner: Runner, own: OwnVersions
) -> list[str]:
    assert check.master and check.master.check
    name, answers = check.master.check.exercise, check.master.check.answers
    try:
        key = own.key(name)
    except NoKey:
        return ["Your version of it cannot be checked here, so a person will mark it."]
    # With no tolerance, a public example is held to its output's form, and not to its value.
    forms = [
        replace(form, examples=tuple(replace(item, tolerance=None) for item in form.examples))
        for form in key.forms
    ]
    judge = Judge(runner, PublicPart(name, forms, (), own=False), answers, seed=0)
    findings = judge_with_helpers(judge, check, answering, cells).findings
    problems = [
        finding.message if finding.attempted else f"`{finding.name}` has no answer."
        for finding in findings
        if not finding.credit
    ]
    if problems and (obstacle := obstacle_behind(check, cells, runner)):
        return [f"It could not be checked, because {obstacle}."]
    return [*_errors(answering.cells), *problems] if problems else []


def _state(
    question: Question, cells: list[Cell], problems: dict[str, list[str]]
) -> tuple[bool, str]:
    marked = question.marked
    name = marked.check.exercise if marked.check else exercise_name(str(marked.grade_id))
    answers = [cell for cell in cells if cell.master in question.answers]
    if marked.check:
        amiss, fine = problems[str(marked.grade_id)], "has the form asked for"
    else:
        is_blank = answers and not any(cell.by_student for cell in answers)
        amiss = ["Its answer cell is blank."] if is_blank else _errors(answers)
        fine = "is tested later" if marked.is_test else "is marked by a person"
    if amiss:
        return False, f"△ {name} is not ready. {' '.join(dict.fromkeys(amiss))}"
    return True, f"● {name} {fine}."


def _errors(cells: list[Cell]) -> list[str]:
    errors = (error for cell in cells if cell.by_student for error in cell.errors)
    return [
        error.removeprefix("Stopped: ")
        if error.startswith("Stopped: ")
        else f"Your cell stopped with `{error[:_LONGEST_ERROR]}`."
        for error in errors
        if not error.startswith("NotImplementedError")
    ][:1]
