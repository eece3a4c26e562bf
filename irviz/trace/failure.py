"""A lowering that did not reach its goal."""

from dataclasses import dataclass, replace
from functools import cached_property

from irviz.analysis.explanations import Case, Explanation, explain, warnings
from irviz.compiler.protocol import Failed, FailureKind, PatternPass
from irviz.trace.stage import Stage
from irviz.views.picture import Picture, folded, prose, stack

_HEADINGS = {
    "verifier": "{} left IR that does not verify",
    "legalize": "{} failed",
    "leftover": "{} left ops unlowered",
    "crash": "{} crashed",
    "timeout": "{} timed out",
}
_LINES_AROUND_THE_OP = 16
_MOST_OPS_TO_DRAW = 30
_LONGEST_MESSAGE = 1500


@dataclass(frozen=True, eq=False, repr=False)
class Failure:
    _report: Failed
    _stages: list[Stage]

    @property
    def kind(self) -> FailureKind:
        """One of "verifier", "legalize", "leftover", "crash" and "timeout"."""
        return self._report.kind

    @property
    def pass_name(self) -> str:
        """The pass at fault, or "input" for a program that does not verify as it was given."""
        return self._report.pass_name

    @property
    def message(self) -> str:
        """The compiler's words."""
        return self._report.message

    @property
    def explanation(self) -> str:
        """The cause in plain words, and what to try."""
        return "\n\n".join([str(self._explained), *(f"Also: {warning}" for warning in self._warnings)])

    @cached_property
    def _explained(self) -> Explanation:
        job = self._stages[0]._job
        modules, names = [stage._module for stage in self._stages], [stage.name for stage in self._stages]
        patterns = {step.name: step.op_name for step in job.passes or () if isinstance(step, PatternPass)}
        return explain(Case(self._report, modules, names, bool(job.shapes or job.dtypes), patterns.get(self.pass_name)))

    @property
    def _warnings(self) -> list[str]:
        return warnings(self._explained.module)[:1] if self._explained.maps_caption else []

    @property
    def _heading(self) -> str:
        return "The input does not verify" if self.pass_name == "input" else _HEADINGS[self.kind].format(self.pass_name)

    def _picture(self) -> Picture:
        from irviz.views.text import code_picture

        explained = self._explained
        cut = " ..." if len(self.message) > _LONGEST_MESSAGE else ""
        parts = [
            prose(f"✗ {self._heading}", "bad"),
            prose(
                explained.cause.replace(f" {explained.maps_caption}", "", 1)
                if explained.maps_caption
                else explained.cause
            ),
            code_picture("\n".join(explained.table), "text") if explained.table else None,
            prose(f"What to try: {explained.advice}"),
            *(prose(f"Also: {warning}", "warn") for warning in self._warnings),
            *self._evidence(),
            folded("The compiler's words", code_picture(self.message[:_LONGEST_MESSAGE] + cut, "text"), opened=True),
        ]
        return replace(stack(*parts), text="\n\n".join(part.text for part in parts if part and part.text))

    def _evidence(self) -> list[Picture]:
        from irviz.views.text import text_picture

        explained = self._explained
        module, marked = explained.module, [op.id for op in explained.ops]
        where = "The input" if module is self._stages[0]._module else f"The IR after {self._stages[-1].name}"
        title = f"{where}, with the op marked ✗" if marked else where
        text = folded(title, text_picture(module, marked, _LINES_AROUND_THE_OP), opened=not explained.maps_caption)
        if explained.maps_caption:
            from irviz.views.maps import maps_picture

            return [maps_picture(module, explained.ops[0]), replace(text, text="")]
        if not marked or len(module.ops) > _MOST_OPS_TO_DRAW:
            return [text]
        from irviz.views.graph import graph_picture

        # In a terminal the graph would only repeat the text.
        return [replace(graph_picture(module, marked), text=""), text]

    def _repr_html_(self) -> str:
        return self._picture()._repr_html_()

    def __repr__(self) -> str:
        return self._picture().text
