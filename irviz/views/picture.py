"""What every view returns."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Picture:
    """Shows itself in a notebook, prints in a terminal, and saves as SVG."""

    html: str
    text: str
    svg: str | None = None

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text
