"""Grades one job: find each notebook, repair it, run it, judge it and score it."""

import zlib
from pathlib import Path, PurePosixPath

from autograder import catalog
from autograder.errors import CourseError
from autograder.grading.display import autograded_copy
from autograder.grading.intake.find_notebooks import Found, find_notebooks
from autograder.grading.intake.folders import Refused
from autograder.grading.intake.master import Master
from autograder.grading.intake.rebuild import Cell, rebuild
from autograder.grading.job import Job
from autograder.grading.marking import scoring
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
from autograder.grading.outcome import NotebookOutcome, State
from autograder.notebooks import TIMESTAMP_FILE
from autograder.sandbox.backend import Backend


def grade_job(job: Job, backend: Backend, root: Path) -> list[NotebookOutcome]:
    """`root` is the folder that holds the instructor's keys/."""
    if job.refusal:
        found = {master.name: Found(cause=job.refusal) for master in job.assignment.masters}
    else:
        found = find_notebooks(job.assignment, job.files, job.links, backend.setup.limits)
    return [
        _grade(job, master, found[master.name], backend, root) for master in job.assignment.masters
    ]


def _grade(job: Job, master: Master, found: Found, backend: Backend, root: Path) -> NotebookOutcome:
    outcome = NotebookOutcome(master.name, State.GRADED, found.cause, found.file, found.notes)
    outcome.work = found.work
    if not found.rebuilt and not found.cause:
        outcome.state = State.NOT_SUBMITTED
        return outcome
    if TIMESTAMP_FILE in job.files and not job.timestamp:
        scoring.flag(outcome, f"{TIMESTAMP_FILE} holds no time, so lateness is unknown")
    rebuilt = found.rebuilt or rebuild(master, [])
    instructors = catalog.own(root) if master.uses_checks else {}
    cells, own = rebuilt.cells, OwnVersions(rebuilt, job.student, instructors)
    outcome.notes += own.notes()
    outcome.ids = rebuilt.own.ids if rebuilt.work else set()
    if found.rebuilt and found.file:
        folder = str(PurePosixPath(found.file).parent)
        # Not from the course's secret, which must never change a verdict.
        seed = zlib.crc32(ascii((job.student, job.assignment.name, master.name)).encode())
        runner = Runner(backend, found.files, folder, seed, outcome.notes)
        try:
            with runner:
                _mark_cells(outcome, cells, runner, job, own)
        except Refused as refusal:
            outcome.cause, outcome.retry = str(refusal), bool(runner.obstacles)
        except CourseError:
            raise
        except Exception as error:
            outcome.cause, outcome.retry = f"the grader failed with {error!r}", True
    if outcome.cause:
        outcome.state, outcome.marks = State.COULD_NOT_BE_GRADED, {}
    own.show(master)
    outcome.notebook = autograded_copy.autograded(master, cells, outcome.cause, instructors)
    return outcome


def _mark_cells(
    outcome: NotebookOutcome, cells: list[Cell], runner: Runner, job: Job, own: OwnVersions
) -> None:
    skip_illustrations(cells)
    answer_cells = find_answer_cells(cells)
    due = {answering.last: check for check, answering in answer_cells.items()}
    for cell in cells:
        if cell not in answer_cells:
            _mark_cell(outcome, cell, cells, runner)
        if check := due.get(cell):
            assert check.master and check.master.check
            name, answers = check.master.check.exercise, check.master.check.answers
            try:
                judge = Judge(runner, own.key(name), answers, job.seed("exercise", name))
            except NoKey as reason:
                scoring.leave_to_a_person(outcome, check, str(reason))
            else:
                _mark_check(outcome, check, answer_cells[check], cells, judge, own)


def _mark_cell(outcome: NotebookOutcome, cell: Cell, cells: list[Cell], runner: Runner) -> None:
    ran = runner.run(cell) if cell.is_run else None
    if not (master := cell.master):
        return
    if master.is_test:
        scoring.score_test(outcome, cell, ran)
    else:
        scoring.score_answer(outcome, cell, cells)
    is_short = master.is_marked and cell.is_run and outcome.marks[cell.label].score != master.points
    if is_short and (obstacle := obstacle_behind(cell, cells, runner)):
        scoring.hold(outcome, cell, obstacle)


def _mark_check(
    outcome: NotebookOutcome,
    check: Cell,
    answering: AnswerCells,
    cells: list[Cell],
    judge: Judge,
    own: OwnVersions,
) -> None:
    try:
        verdict = own.for_the_class(judge_with_helpers(judge, check, answering, cells))
        outcome.notes += own.doubts(check, verdict, judge)
    except (Refused, CourseError):
        raise
    except Exception as error:
        scoring.leave_to_a_person(
            outcome, check, f"the check in {check.label} failed with {error!r}"
        )
        return
    is_short = verdict.credit < 1
    if is_short and (obstacle := obstacle_behind(check, cells, judge.runner) or judge.obstacle):
        scoring.hold(outcome, check, obstacle)
    else:
        scoring.score_check(outcome, check, verdict, judge, answering, cells)
