"""Progress bars that also suit a log file."""

import sys

from tqdm import tqdm

_REDRAW_S, _LOGGED_S = 0.2, 15
_LABEL_WIDTH = len("encounters")


def progress_bar(label: str, total: int, unit: str | None, quiet: bool) -> tqdm:
    counts = f"{{n:,}}/{{total:,}} {unit} " if unit and total else ""
    return tqdm(
        desc=label.title().ljust(_LABEL_WIDTH),
        total=total,
        bar_format=f"{{l_bar}}{{bar}}| {counts}[{{elapsed}}<{{remaining}}]",
        mininterval=_REDRAW_S if sys.stderr.isatty() else _LOGGED_S,
        miniters=0,  # parts kept from an earlier run fly by, and must not set the pace
        maxinterval=_LOGGED_S,
        disable=quiet,
    )
