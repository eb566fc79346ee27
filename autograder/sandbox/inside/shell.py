"""An IPython shell that keeps a cell's outputs in the notebook format, with no Jupyter kernel."""

import base64
import io
import json
import linecache
import numbers
import re
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

# Pictures and tables of one cell, in characters.
RICH_OUTPUT_LIMIT = 5_000_000
OUTPUT_COUNT_LIMIT = 200
_CUT = {"output_type": "stream", "name": "stdout", "text": "\n[Further output was cut.]\n"}
# What any of IPython's additions to Python's syntax has in it, such as `%time`, `x = !ls` or `f?`.
_MAY_BE_SPECIAL = re.compile(r"^[^\S\n]*[!%,;/]|=[\s\\]*[!%]|\?", re.MULTILINE)


class Outputs:
    """What a cell has shown so far, cut off at the limits."""

    def __init__(self) -> None:
        self.start(0)

    def start(self, characters: int) -> None:
        self.items: list[dict[str, Any]] = []
        self._text_left = characters
        self._rich_left = RICH_OUTPUT_LIMIT if characters else 0
        self._cut = False

    def finish(self) -> list[dict[str, Any]]:
        items = [*self.items, _CUT] if self._cut else self.items
        self.start(0)
        return items

    def write(self, name: str, text: str) -> None:
        kept = text[: self._text_left]
        self._text_left -= len(kept)
        self._cut |= len(kept) < len(text)
        if self.items and self.items[-1].get("name") == name:
            self.items[-1]["text"] += kept
        elif kept:
            self._add({"output_type": "stream", "name": name, "text": kept})

    def show(self, output_type: str, bundle: dict[str, Any]) -> None:
        data = {}
        for kind, content in bundle.items():
            if isinstance(content, bytes):
                content = base64.b64encode(content).decode()
            if not isinstance(content, str):
                continue
            if kind == "text/plain":
                data[kind] = content[: self._text_left]
                self._text_left -= len(data[kind])
            elif len(content) <= self._rich_left:
                data[kind] = content
                self._rich_left -= len(content)
            self._cut |= data.get(kind) != content
        self._add({"output_type": output_type, "data": data})

    def error(self, name: str, message: str, lines: list[str]) -> None:
        lines = [line[:2000] for line in lines[-40:]]
        self._add(
            {"output_type": "error", "ename": name, "evalue": message[:2000], "traceback": lines}
        )

    def _add(self, output: dict[str, Any]) -> None:
        if len(self.items) < OUTPUT_COUNT_LIMIT:
            self.items.append(output)
        else:
            self._cut = True


outputs = Outputs()


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, descriptor: int) -> None:
        self.name = name
        self._descriptor = descriptor

    def write(self, text: str) -> int:
        outputs.write(self.name, text)
        return len(text)

    def fileno(self) -> int:
        return self._descriptor

    def writable(self) -> bool:
        return True


class _Result(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        outputs.show("execute_result", format_dict)


class _Display(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        outputs.show("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        outputs.items.clear()


class _Transformers(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> Any:
        """To split a cell into tokens takes longer than to run most cells."""
        if not _MAY_BE_SPECIAL.search("\n".join(lines)):
            return lines
        return super().do_token_transforms(lines)  # type: ignore[no-untyped-call]


class Shell(InteractiveShell):
    on_failed_command: Callable[[str], None]

    @classmethod
    def create(cls) -> "Shell":
        config = Config()
        config.HistoryManager.enabled = False
        shell = cls.instance(config=config, displayhook_class=_Result, display_pub_class=_Display)
        shell.input_transformer_manager = _Transformers()  # type: ignore[no-untyped-call]
        # Installing is for the instructor; a student's `%pip install` line must do no harm.
        for name in ("pip", "conda", "mamba", "micromamba", "uv"):
            shell.register_magic_function(lambda line: None, "line", name)
        return shell

    def capture(self) -> None:
        sys.stdout, sys.stderr = _Stream("stdout", 1), _Stream("stderr", 2)
        warnings.showwarning = _show_warning

    def run(self, source: str, characters: int, is_test: bool) -> dict[str, Any]:
        """Run a cell. `number` is its result, where that is one."""
        if is_test:
            self.input_transformer_manager = _Transformers()  # type: ignore[no-untyped-call]
            self.input_transformers_post, self.ast_transformers = [], []
            self.ast_node_interactivity = "last_expr"
        outputs.start(characters)
        outcome = self.run_cell(source, store_history=True)  # type: ignore[no-untyped-call]
        shown = outputs.finish()
        return {
            "outputs": json.dumps(shown),
            "failed": not outcome.success or any(o["output_type"] == "error" for o in shown),
            "number": _as_number(outcome.result) if is_test else None,
        }

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """IPython compiles a cell once more to tell, which few cells give it cause for."""
        may_wait = "await" in raw_cell or "async" in raw_cell
        return may_wait and super().should_run_async(raw_cell, **options)

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        """Only the notebook's own frames: IPython's coloured report costs more than most cells."""
        error = (exc_tuple or sys.exc_info())[1]
        if error is None:
            return
        lines = [
            f"Line {number}: {linecache.getline(frame.f_code.co_filename, number).strip()}"
            for frame, number in traceback.walk_tb(error.__traceback__)
            if number and frame.f_globals is self.user_global_ns
        ]
        lines += "".join(traceback.format_exception_only(error)).splitlines()
        outputs.error(type(error).__name__, str(error), lines)

    def _format_exception_for_storage(self, exception: Any, *args: Any, **kwargs: Any) -> Any:
        """IPython's own would look up the file of every loaded module, for a history."""
        return {"ename": type(exception).__name__, "evalue": "", "traceback": []}

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        self.user_ns["_exit_code"] = _run_command(command)
        if self.user_ns["_exit_code"]:
            self.on_failed_command(f"ran `{command[:80]}`, which fails on the grading machine")

    def init_virtualenv(self) -> None:
        pass

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return super().enable_matplotlib("inline")  # type: ignore[no-untyped-call]

    def ask_exit(self) -> None:
        """`exit()` would end a kernel; here the later exercises still get their turn."""


def _run_command(command: str) -> int:
    with subprocess.Popen(
        command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        while process.stdout and (text := process.stdout.read(65536)):
            outputs.write("stdout", text)
    return process.returncode


def _show_warning(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
    outputs.write("warning", f"{category.__name__}: {message}\n")


def _as_number(result: Any) -> float | None:
    if isinstance(result, bool) or result is None:
        return None
    try:
        return float(result if isinstance(result, numbers.Real) else repr(result))
    except Exception:
        return None
