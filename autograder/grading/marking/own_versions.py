"""Gives each check the key of the version that the student saw, and shows that version's prompt."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from autograder import catalog, personal
from autograder.checks.exercise import Exercise
from autograder.checks.verdict import Verdict
from autograder.grading.intake.master import Master
from autograder.grading.intake.own_numbers import Seen
from autograder.grading.intake.rebuild import Cell, Rebuilt
from autograder.grading.marking.judging import Judge
from autograder.grading.outcome import Holds, Note
from autograder.versions.drawing import Draw
from autograder.versions.pools import DRAW, FILE, Pool
from autograder.versions.prompts import CannotVary, split

# The labels that a number or a letter gets when its key gives the mistake no name.
_QUOTES_THE_ANSWER = re.compile(r"^Answers [^a-z]| [A-Z]$")
_UNKNOWN = "The course has no record of this prompt."


class NoKey(Exception):
    """The version that the student saw can no longer be made. The text says why."""


@dataclass
class OwnVersions:
    rebuilt: Rebuilt
    submitter: str
    instructors: Mapping[str, Exercise]

    def key(self, name: str) -> Exercise:
        published = catalog.choose(name, self.instructors)
        if not (seen := self.rebuilt.own.seen.get(name)):
            return published
        if not seen.pool:
            raise NoKey(f"its prompt is from a release that {FILE} does not record")
        return _version(published, seen.pool, self._student(seen))[0]

    def notes(self) -> Iterator[Note]:
        if self.rebuilt.work and not all(seen.student for seen in self.rebuilt.own.seen.values()):
            text = (
                "no id was typed in the cell `student`, so the answers were judged on the numbers "
                f"of {personal.plain_id(self.submitter)}"
            )
            yield Note(text, needs_person=True, holds=Holds.LOST_MARKS)

    def doubts(self, check: Cell, verdict: Verdict, judge: Judge) -> Iterator[Note]:
        """Why marks that were lost may not be the student's fault."""
        seen = self.rebuilt.own.seen.get(verdict.exercise)
        if not (seen and seen.pool and verdict.credit < 1):
            return
        published, reasons = catalog.choose(verdict.exercise, self.instructors), []
        if not _version(published, seen.pool, self._student(seen))[1]:
            reasons.append("was asked in other words than its key gives now")
        for other in seen.earlier:
            key = _version(published, seen.pool, other)[0]
            if Judge(judge.runner, key, judge.answers, judge.seed).judge().credit > verdict.credit:
                reasons.append(
                    f"would earn more on the numbers that were shown earlier, for {other}"
                )
        for reason in reasons:
            yield Note(f"{check.label} {reason}", True, check.label, Holds.LOST_MARKS)

    def show(self, master: Master) -> None:
        """Puts the student's prompts into the cells, and their draws where feedback finds them."""
        for question in master.questions:
            name = question.marked.check.exercise if question.marked.check else ""
            if not (seen := self.rebuilt.own.seen.get(name)):
                continue
            student, pool = self._student(seen), seen.pool
            prompt = personal.signed(pool.prompt_for(student) if pool else _UNKNOWN, student)
            for cell in self.rebuilt.cells:
                if cell.master in question.prompt and (parts := split(cell.source, name)):
                    added = (
                        parts[1].removesuffix(pool.published) if pool and cell.by_student else ""
                    )
                    cell.source = "\n\n".join(filter(None, [parts[0], added.strip(), prompt]))
                elif pool and cell.master and cell.master in (question.marked, *question.answers):
                    draw = {DRAW: [name, pool.draw_for(student)]}
                    cell.master = replace(cell.master, metadata=cell.master.metadata | draw)

    def for_the_class(self, verdict: Verdict) -> Verdict:
        """A label such as "Chooses B" would name another mistake for each student."""
        if verdict.exercise not in self.rebuilt.own.seen:
            return verdict
        findings = (
            replace(finding, label="") if _QUOTES_THE_ANSWER.search(finding.label) else finding
            for finding in verdict.findings
        )
        return replace(verdict, findings=tuple(findings))

    def _student(self, seen: Seen) -> str:
        return seen.student or personal.plain_id(self.submitter)


def _version(published: Exercise, pool: Pool, student: str) -> tuple[Exercise, bool]:
    return _made(published, pool.draw_for(student), pool.published, pool.prompt_for(student))


@lru_cache(maxsize=4096)
def _made(published: Exercise, drawn: str, text: str, shown: str) -> tuple[Exercise, bool]:
    """The version's key, and whether that key still words its prompt as it was shown."""
    draw = Draw.from_text(drawn)
    if not draw.fits(published):
        raise NoKey("its key no longer takes the numbers or options that the student was given")
    try:
        is_same = draw.prompt(published, text) == shown
    except CannotVary:
        is_same = False
    return draw.key(published), is_same
