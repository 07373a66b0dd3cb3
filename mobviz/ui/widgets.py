"""A view's controls as Streamlit widgets. The settings hold the values; widgets only show them."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import streamlit as st

from mobviz.ui.show import plain
from mobviz.views import controls as c
from mobviz.views.settings import Bounds

OnChange = Callable[[Any], None]


def bound(key: str, value: Any, on_change: OnChange) -> dict[str, Any]:
    """The arguments that make a widget in plain sight show this value and report another."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def draw_control(control: c.Control, name: str, bounds: Bounds, on_change: OnChange) -> None:
    label, value, hint = plain(control.label), control.value, control.placeholder
    shared: dict[str, Any] = {"help": control.help and plain(control.help)}
    shared |= {"disabled": control.disabled} | ({"width": control.width} if control.width else {})

    def showing(value: Any, convert: Callable[[Any], Any] = lambda new: new) -> dict[str, Any]:
        key = _key_showing(name, value)
        return shared | {"key": key, "on_change": lambda: on_change(convert(st.session_state[key]))}

    def marked_up(option: Any) -> str:
        return plain(control.format(option))

    match control:
        case c.Select(options=options):
            if hint:  # an empty choice that can be returned to
                options = [None, *options]
            st.selectbox(
                label,
                options,
                list(options).index(value),
                lambda option: str(hint) if option is None and hint else control.format(option),
                placeholder=hint,
                **showing(value),
            )
        case c.MultiSelect(options=options):
            limits: dict[str, Any] = {"max_selections": control.most, "select_all": False}
            limits |= {"placeholder": hint, **showing(list(value), tuple)}
            st.multiselect(label, options, list(value), control.format, **limits)
        case c.Segments(options=options):
            if isinstance(value, tuple):
                mode: dict[str, Any] = {"selection_mode": "multi", "default": list(value)}
                mode |= showing(list(value), tuple)
            else:
                mode = {"required": True, "default": value} | showing(value)
            st.segmented_control(label, options, format_func=marked_up, **mode)
        case c.Slider(options=options):
            st.select_slider(label, options, value, marked_up, **showing(value))
        case c.Number():
            _number(control, bounds, showing)
        case c.Toggle():
            st.toggle(label, value, **showing(value))
        case c.Clock():
            st.time_input(label, value, required=not hint, **showing(value))
        case c.Days():
            _days(control, name, on_change)
        case c.Typed():
            st.text_input(label, value or "", placeholder=hint, **showing(value or "", str.strip))


def _key_showing(name: str, value: Any) -> str:
    """The widget's key while it has this value, else a new one.

    A widget that is folded away misses a value set through its key, and reports its old one.
    """
    serials = st.session_state.setdefault("serials", Counter())
    key = f"{name}.{serials[name]}"
    serials[name] += key not in st.session_state or st.session_state[key] != value
    return f"{name}.{serials[name]}"


def _number(control: c.Number, bounds: Bounds, showing: Callable[..., dict[str, Any]]) -> None:
    unit: Any = control.unit if bounds.kind is timedelta else 1
    kind = int if bounds.kind is int else float
    typed = None if control.typed is None else kind(control.typed)
    options = showing(typed, lambda number: None if number is None else number * unit)
    options |= {"step": kind(control.step), "format": "%d" if kind is int else "%g"}
    if bounds.between:
        ends = [kind(each / unit) for each in bounds.between] + ([] if typed is None else [typed])
        options |= {"min_value": min(ends), "max_value": max(ends)}
    if control.placeholder:  # only a widget that starts empty can be emptied
        st.session_state[options["key"]], typed = typed, None
    st.number_input(plain(control.label), value=typed, placeholder=control.placeholder, **options)


def _days(days: c.Days, name: str, on_change: OnChange) -> None:
    """One day is a range half picked, which stays in the widget until it is finished."""
    key = _key_showing(name, st.session_state.pop(f"{name}.half", days.value))

    def report() -> None:
        if len(picked := tuple(st.session_state[key])) == 1:
            st.session_state[f"{name}.half"] = picked
        else:
            on_change(picked or None)

    options: dict[str, Any] = {"format": "YYYY-MM-DD", "width": days.width or "stretch"}
    st.date_input(plain(days.label), days.value, *days.between, key, on_change=report, **options)
