"""The name and colour of each model, the same in every forecast figure."""

from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.plots import theme

# People's own colours could be mistaken for a model's here.
TRUTH, PARTNER = theme.BLUE, theme.ORANGE
MODEL_NAMES = {"stay": "Stay-put", "linear": "Linear", "nonlinear": "Nonlinear", "auto": "Auto"}


def name_of(experiment: Experiment, spec: ModelSpec) -> str:
    """Plain text, which may hold ids."""
    name, live = MODEL_NAMES[spec.model], "live " * experiment.task.live
    if spec.company == "combined":
        return f"{name} + {live}{' + '.join(experiment.design.partners)}"
    if spec.company == "control":
        return f"{name} + {live}{experiment.design.control} (control)"
    return (
        f"{name} alone"
        if experiment.design.partners and spec.model in ("auto", "nonlinear")
        else name
    )


def color_of(spec: ModelSpec) -> str:
    return theme.MODEL_COLORS[spec.model if spec.company == "single" else spec.company]


def line_of(spec: ModelSpec) -> dict[str, object]:
    """Broken for the partnered, which often lie exactly on the single model's line."""
    dash = {"single": "solid", "combined": "dash", "control": "dot"}[spec.company]
    return {"color": color_of(spec), "width": 2, "dash": dash}
