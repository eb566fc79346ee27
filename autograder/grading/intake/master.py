"""An assignment's master notebooks, in the form that submissions are rebuilt from."""

import hashlib
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from autograder.code_names import names_in
from autograder.errors import CourseError
from autograder.grading.intake.folders import read_folder
from autograder.grading.intake.regions import markers, strip_regions
from autograder.grading.settings import Settings
from autograder.notebooks import (
    ILLUSTRATION,
    CheckCall,
    grade_id,
    is_package_cell,
    read_check_call,
    squeeze,
    uses_our_check,
)
from autograder.versions.pools import Pool, Pools

_IMPORT = re.compile(r"^[ \t]*(?:import|from)[ \t]+([\w.]+)", re.MULTILINE)
_AUTOTEST = re.compile(r"^#+ *(HASHED +)?AUTOTEST", re.MULTILINE)
_CHECK_CALL = re.compile(r"""\bcheck\(\s*["']""")
ABSENT = "\n"
"""Among a cell's wordings, says that there may be copies from before it was added."""


@dataclass(frozen=True)
class Saved:
    """What the gradebook remembers of an assignment's releases."""

    sources: dict[tuple[str, str], str]
    """The text of each (notebook, grade id) as it was last released."""
    wordings: dict[tuple[str, str], dict[str, str]]
    """For each (notebook, cell), every text that it has had, with the `solutions` of the time."""
    files: dict[str, set[str]]
    """For each Python file, the digest of every version that was handed out."""
    added_late: set[str]
    """The notebooks that joined the assignment after work had come in."""


@dataclass(frozen=True, eq=False)
class MasterCell:
    id: str
    key: str
    """What the cell is known by from one release to the next."""
    cell_type: str
    source: str
    """With hidden tests, but never a model solution: an answer cell holds its stub."""
    wording: str
    """`source`, squeezed and without a task's mark scheme."""
    versions: tuple[str, ...]
    """Every wording of the cell that a student may have been given."""
    earlier: Mapping[str, str] = field(repr=False)
    """The wordings that the gradebook remembers, as in `Saved.wordings`."""
    digest: str
    """Of the text in the master, its model solution included."""
    metadata: dict[str, Any]
    attachments: dict[str, Any]
    check: CheckCall | None
    defines: tuple[str, ...]
    """The names that an answer cell's model solution binds."""

    @cached_property
    def grade_id(self) -> str | None:
        return self.nbgrader.get("grade_id") if self.is_answer or self.is_locked else None

    @property
    def nbgrader(self) -> dict[str, Any]:
        flags: dict[str, Any] = self.metadata.get("nbgrader", {})
        return flags

    @cached_property
    def is_answer(self) -> bool:
        return bool(self.nbgrader.get("solution"))

    @property
    def is_task(self) -> bool:
        return bool(self.nbgrader.get("task"))

    @cached_property
    def is_marked(self) -> bool:
        return bool(self.nbgrader.get("grade")) or self.is_task

    @cached_property
    def is_test(self) -> bool:
        return bool(self.nbgrader.get("grade")) and self.is_locked and self.cell_type == "code"

    @cached_property
    def is_locked(self) -> bool:
        return not self.is_answer and (self.is_marked or bool(self.nbgrader.get("locked")))

    @property
    def is_illustration(self) -> bool:
        tagged = ILLUSTRATION in self.metadata.get("tags", [])
        return tagged and not self.is_answer and not self.is_marked

    @property
    def points(self) -> float:
        return float(self.nbgrader.get("points", 0))

    def was_given_as(self, source: str) -> bool:
        return squeeze(source) in self.versions

    def wording_in(self, text: str) -> str | None:
        """The fullest version that has all its words in `text` in order, whatever was added."""
        if text == self.source and self.wording in self.versions:
            return self.wording

        def is_within(version: str) -> bool:
            words = iter(text.split())
            return all(word in words for word in version.split())

        def rank(version: str) -> tuple[bool, int]:
            """The master's own words come first, since a release may add to them."""
            return version == self.wording or self.earlier.get(version) is not None, len(version)

        return max(filter(is_within, self.versions), key=rank, default=None)


def solutions(cells: Iterable[MasterCell]) -> list[str]:
    """A digest of each model solution among `cells`."""
    return [f"{cell.key}:{cell.digest}" for cell in cells if cell.is_answer]


@dataclass(frozen=True)
class Question:
    """A cell that carries points, with the cells that lead up to it."""

    marked: MasterCell
    prompt: tuple[MasterCell, ...]
    """Text and set-up code."""
    answers: tuple[MasterCell, ...]


@dataclass(frozen=True)
class Master:
    name: str
    cells: tuple[MasterCell, ...]
    kernelspec: dict[str, Any]
    uses_checks: bool = False
    added_late: bool = False
    pools: dict[str, Pool] = field(default_factory=dict)
    """By stamp, every set of versions that its exercises were handed out in, oldest first."""
    personal: dict[str, str] = field(default_factory=dict)
    """The stamp of each exercise that is personal in the release."""

    def with_pools(self, pools: Pools, assignment: str) -> Self:
        names = {cell.check.exercise for cell in self.cells if cell.check}
        out = pools.out.get(assignment, {})
        return replace(
            self,
            pools={stamp: pool for stamp, pool in pools.by_stamp.items() if pool.exercise in names},
            personal={name: stamp for name, stamp in out.items() if name in names},
        )

    @cached_property
    def questions(self) -> list[Question]:
        found: list[Question] = []
        pending: list[MasterCell] = []
        for cell in self.cells:
            pending.append(cell)
            if cell.is_marked:
                answers = tuple(item for item in pending if item.is_answer)
                prompt = tuple(
                    item
                    for item in pending
                    if not (item.is_answer or item.is_test or item.is_illustration)
                )
                if cell.is_test and not answers and found:  # A further test of the same answer.
                    prompt, answers = (*prompt, *found[-1].prompt), found[-1].answers
                found.append(Question(cell, prompt, answers))
                pending = []
        return found


@dataclass(frozen=True)
class Assignment:
    name: str
    masters: tuple[Master, ...]
    files: dict[str, bytes]
    """The instructor's data and modules, as they are handed out."""
    modules_given: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each Python file among them, the digest of every version that a student may have."""
    modules_to_complete: frozenset[str] = frozenset()
    """The Python files that have solution regions, and so are the student's to write."""

    def require_released(self) -> None:
        """An AUTOTEST line that no release has expanded is a comment, which anyone would pass."""
        for cell in (cell for master in self.masters for cell in master.cells):
            if cell.is_test and _AUTOTEST.search(cell.source):
                raise CourseError(
                    f"Release {self.name} again, to expand {cell.grade_id}'s AUTOTEST."
                )

    @property
    def modules(self) -> set[str]:
        """What the notebooks import."""
        cells = [cell for master in self.masters for cell in master.cells]
        code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
        own = {Path(name).parts[0].removesuffix(".py") for name in self.files} | {"autograder"}
        return {name for name in _IMPORT.findall(code) if name.split(".")[0] not in own}


def module_digest(content: bytes) -> str:
    """The same whatever line endings and blank lines an editor left."""
    lines = filter(None, map(bytes.rstrip, content.removeprefix(BOM_UTF8).splitlines()))
    return hashlib.sha256(b"\n".join(lines)).hexdigest()


def load_assignment(
    settings: Settings, name: str, notebooks: list[str], saved: Saved
) -> Assignment:
    folder = settings.folder("source", name)
    paths = [folder / f"{notebook}.ipynb" for notebook in sorted(notebooks)]
    for path in paths:
        if not path.is_file():
            raise CourseError(f"{path} is gone. Put it back, or drop it with `dpcourse release`.")
    files, _ = read_folder(folder, [*settings.ignored, "*.ipynb"], None)
    for student_owned in settings.get("Autograde", "exclude_overwriting", {}).get(name, []):
        files.pop(student_owned, None)
    given, to_complete = {}, set()
    for file in [file for file in files if file.endswith(".py")]:
        try:
            stripped = strip_regions(files[file], settings)
        except ValueError as error:
            raise CourseError(f"{folder / file} cannot be used: {error}.") from None
        if markers(settings)[0][0] in files[file]:
            files[file] = stripped
            to_complete.add(file)
        released = settings.folder("release", name) / file
        versions = [stripped, *([released.read_bytes()] if released.is_file() else [])]
        given[file] = frozenset(map(module_digest, versions)) | saved.files[file]
    pools = Pools.load(settings.root)
    masters = tuple(
        _load_master(settings, name, path, saved).with_pools(pools, name) for path in paths
    )
    return Assignment(name, masters, files, given, frozenset(to_complete))


def _load_master(settings: Settings, assignment: str, path: Path, saved: Saved) -> Master:
    notebook = _read(path)
    kernelspec = notebook["metadata"].get("kernelspec", {})
    if kernelspec.get("language", "python").lower() != "python":
        raise CourseError(f"{path} is not a Python notebook, and dpcourse runs no other kind.")
    header, footer = _included(settings, "header"), _included(settings, "footer")
    release = settings.folder("release", assignment) / path.name
    out = _read(release)["cells"] if release.is_file() else []
    out = [cell for cell in out if not is_package_cell(cell)]
    released = dict(zip(_keys(out), map(_text, out), strict=True))
    cells, written = [], [*header, *notebook["cells"], *footer]
    uses_checks = uses_our_check(written)
    for index, (key, cell) in enumerate(zip(_keys(written), written, strict=True)):
        flags, source = cell["metadata"].get("nbgrader", {}), _text(cell)
        handed_out, in_gradebook = released.get(key), saved.sources.get((path.stem, key))
        earlier = saved.wordings.get((path.stem, key), {})
        if flags.get("solution"):
            source = handed_out or in_gradebook or ""
        elif _AUTOTEST.search(source) and in_gradebook:  # nbgrader expands these on release.
            source = in_gradebook
        wording = source
        if flags.get("task"):
            with suppress(ValueError):  # The release says what is wrong with its markers.
                wording = strip_regions(source.encode(), settings).decode()
        texts = (source, wording, handed_out, in_gradebook, *(earlier.keys() - {ABSENT}))
        versions = {squeeze(text) for text in texts if text is not None}
        is_test = flags.get("grade") and not flags.get("solution") and cell["cell_type"] == "code"
        is_code_answer = flags.get("solution") and cell["cell_type"] == "code"
        cells.append(
            MasterCell(
                id=cell.get("id", f"master-{index}"),
                key=key,
                cell_type=cell["cell_type"],
                source=source,
                wording=squeeze(wording),
                versions=tuple(sorted(versions)),
                earlier=earlier,
                digest=hashlib.sha256(ascii(squeeze(_text(cell))).encode()).hexdigest()[:16],
                metadata=cell["metadata"],
                attachments={} if flags.get("solution") else cell.get("attachments", {}),
                defines=tuple(sorted(names_in(_text(cell)).defined)) if is_code_answer else (),
                check=read_check_call(source) if is_test and uses_checks else None,
            )
        )
    master = Master(path.stem, tuple(cells), kernelspec, uses_checks, path.stem in saved.added_late)
    _validate(path, master)
    return master


def _keys(cells: list[dict[str, Any]]) -> list[str]:
    """A cell of an older notebook has no id, so it is known by its place above the next one's."""
    keys, below, distance = [], "", 0
    for cell in reversed(cells):
        below, distance = (grade_id(cell), 0) if grade_id(cell) else (below, distance + 1)
        keys.append(grade_id(cell) or cell.get("id") or f"{distance} above {below}")
    return keys[::-1]


def _included(settings: Settings, part: str) -> list[dict[str, Any]]:
    file = settings.get("IncludeHeaderFooter", part, "")
    return list(_read(settings.root / file)["cells"]) if file else []


def _validate(path: Path, master: Master) -> None:
    seen = set()
    for cell in (cell for cell in master.cells if cell.is_answer or cell.is_locked):
        if not cell.grade_id or cell.grade_id in seen:
            raise CourseError(f"In {path}, the cell id {cell.grade_id!r} is missing or used twice.")
        seen.add(cell.grade_id)
        # Run as a plain test it would pass, since `check` does nothing in the sandbox.
        if (
            cell.is_test
            and not cell.check
            and _CHECK_CALL.search(cell.source)
            and master.uses_checks
        ):
            raise CourseError(f"In {path}, {cell.grade_id} must hold one check() call and no more.")


def _read(path: Path) -> dict[str, Any]:
    try:
        notebook = json.loads(path.read_bytes())
        return {"cells": notebook["cells"], "metadata": notebook["metadata"]}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CourseError(f"{path} cannot be read as a notebook: {error}") from error


def _text(cell: dict[str, Any]) -> str:
    return "".join(cell["source"])
