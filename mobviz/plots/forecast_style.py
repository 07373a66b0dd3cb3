"""The name, colour and line of each forecast model, the same on every page."""

from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.forecasting.models import MODELS
from mobviz.plots import theme

# Individuals' own colours could be mistaken for a model's here.
TRUTH, PARTNER, CONTROL = theme.BLUE, theme.RED, theme.CYAN


def name_of(spec: ModelSpec, experiment: Experiment | None = None) -> str:
    """Plain text. With an experiment, it names the partners and the control."""
    label = MODELS[spec.model].label
    if spec.company == "combined":
        return " + ".join([label, *(experiment.design.partners if experiment else ["partner"])])
    if spec.company == "control":
        return f"{label} + {f'{experiment.design.control} (control)' if experiment else 'control'}"
    return label


def color_of(spec: ModelSpec) -> str:
    if spec.company != "single":
        return PARTNER if spec.company == "combined" else CONTROL
    slot = MODELS[spec.model].color_slot
    return theme.GREY if slot is None else theme.PALETTE[slot]


def line_of(spec: ModelSpec) -> dict[str, object]:
    """Broken for those in company, which often lie exactly on the line of the model alone."""
    dash = {"single": "solid", "combined": "dash", "control": "dot"}[spec.company]
    return {"color": color_of(spec), "width": 2, "dash": dash}
