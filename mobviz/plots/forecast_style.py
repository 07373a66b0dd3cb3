"""The name and colour of each entrant, the same in every forecast figure."""

from mobviz.forecasting.comparison import Entrant, Trial
from mobviz.plots import theme

# People's own colours could be mistaken for a model's here.
TRUTH, PARTNER = theme.BLUE, theme.ORANGE
MODEL_NAMES = {"stay": "Stay-put", "linear": "Linear", "nonlinear": "Nonlinear", "auto": "Auto"}


def name_of(trial: Trial, entrant: Entrant) -> str:
    """Plain text, which may hold ids."""
    name, live = MODEL_NAMES[entrant.model], "live " * trial.task.live
    if entrant.company == "combined":
        return f"{name} + {live}{' + '.join(trial.partners)}"
    if entrant.company == "control":
        return f"{name} + {live}{trial.control} (control)"
    return f"{name} alone" if trial.partners and entrant.model in ("auto", "nonlinear") else name


def color_of(entrant: Entrant) -> str:
    return theme.MODEL_COLORS[entrant.model if entrant.company == "single" else entrant.company]


def line_of(entrant: Entrant) -> dict[str, object]:
    """Broken for the partnered, which often lie exactly on the single model's line."""
    dash = {"single": "solid", "combined": "dash", "control": "dot"}[entrant.company]
    return {"color": color_of(entrant), "width": 2, "dash": dash}
