"""A visitor who clicks at random, speaking the browser's side of Streamlit's protocol.

Ten real browsers would starve the server of the cores that they share with it.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import requests
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

_POLL_S = 0.25
_LEAVING = ("Dataset", "Remove")


@dataclass(frozen=True)
class Control:
    label: str
    fragment: str
    changed: Callable[[random.Random], WidgetState]


class Visitor:
    """One tab. `errors` gathers the exceptions and error messages that it was shown."""

    def __init__(self, address: str, sample: str, rng: random.Random) -> None:
        self.pages: dict[str, str] = {}
        self.controls: dict[str, Control] = {}
        self.downloads: dict[str, str] = {}  # labels, by file id
        self.errors: list[str] = []
        self.was_queued = self.met_long_job = False
        self.trail = [sample]
        self._awaited = ""  # a download that was given up on may still arrive
        self._rng, self._page, self._query = rng, "", urlencode({"dataset": sample})
        self._values: dict[str, WidgetState] = {}
        self._tabs: dict[tuple[int, ...], list[str]] = {}
        self._address, self._session, self._fragment, self._uploader = address, "", "", ""
        self._socket = connect(
            f"{address.replace('http', 'ws')}/_stcore/stream",
            subprotocols=["streamlit"],
            max_size=None,
            ping_interval=None,
            proxy=None,
        )

    def close(self) -> None:
        self._socket.close()

    def go(self, title: str | None = None) -> None:
        if title:  # the browser drops the address's settings when the page changes
            self._page, self._query = self.pages[title], ""
        self.trail.append(title or "open")
        self._rerun()

    def change(self, control: Control) -> None:
        state = control.changed(self._rng)
        self.trail.append(f"{control.label}: {' '.join(str(state).split()[2:])}")
        self._values[state.id] = state
        self._rerun(control.fragment)
        if state.trigger_value:
            del self._values[state.id]

    def upload(self, content: bytes) -> None:
        """On the Data page of a server without XSRF protection."""
        name, path = "mine.csv", f"/_stcore/upload_file/{self._session}/mine"
        with requests.Session() as direct:
            direct.trust_env = False
            direct.put(self._address + path, files={"file": (name, content)}).raise_for_status()
        state = WidgetState(id=self._uploader)
        files = state.file_uploader_state_value.uploaded_file_info
        files.add(name=name, size=len(content), file_id="mine")
        self.trail.append("upload")
        self._rerun(once=[state])

    def download(self, file_id: str) -> None:
        message = BackMsg()
        request = message.backend_operation_request
        request.request_id, request.session_id = file_id, self._session
        self._awaited = file_id
        request.deferred_file.file_id = file_id
        self.trail.append(self.downloads[file_id])
        self.met_long_job = "report" in self.downloads[file_id]  # which runs every page
        self._socket.send(message.SerializeToString())

    def wait(self, gives_up: Callable[[], bool]) -> bool:
        """Whether the page or download was finished before the visitor lost patience."""
        while not gives_up():
            try:
                message = ForwardMsg.FromString(self._socket.recv(_POLL_S))
            except TimeoutError:
                continue
            if self._receive(message):
                return True
        return False

    def _rerun(self, fragment: str = "", once: Sequence[WidgetState] = ()) -> None:
        self.met_long_job, self._awaited = False, ""
        message, self._fragment = BackMsg(), fragment
        state = message.rerun_script
        state.page_script_hash, state.query_string = self._page, self._query
        state.fragment_id, state.context_info.url = fragment, self._address
        state.widget_states.widgets.extend(
            value for name, value in self._values.items() if name in self.controls
        )
        state.widget_states.widgets.extend(once)
        self._socket.send(message.SerializeToString())

    def _receive(self, message: ForwardMsg) -> bool:
        match message.WhichOneof("type"):
            case "new_session":
                self._session = message.new_session.initialize.session_id
                redrawn, self._fragment = self._fragment, ""
                self.downloads = {}
                self.controls = {
                    name: each
                    for name, each in self.controls.items()
                    if redrawn and each.fragment != redrawn
                }
            case "navigation":
                pages = message.navigation.app_pages
                self.pages = {page.page_name: page.page_script_hash for page in pages}
                self._page = message.navigation.page_script_hash
            case "page_info_changed":
                self._query = message.page_info_changed.query_string
            case "delta":
                self._draw(message)
            case "backend_operation_response":
                if failure := message.backend_operation_response.error_msg:
                    self._fail(failure)
                return message.backend_operation_response.request_id == self._awaited
            case "script_finished":
                return message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        return False

    def _draw(self, message: ForwardMsg) -> None:
        delta, path = message.delta, tuple(message.metadata.delta_path)
        holder = delta.add_block if delta.HasField("add_block") else delta.new_element
        kind = holder.WhichOneof("type")
        part = getattr(holder, kind) if kind else None
        if kind == "exception":
            self._fail(part.message)
        elif kind == "alert" and part.format == Alert.ERROR:
            self._fail(part.body)
        elif kind == "progress":
            self.was_queued |= "in the queue" in part.text
            self.met_long_job |= "a long job" in part.text
        elif kind == "file_uploader":
            self._uploader = part.id
        elif kind == "download_button" and part.deferred_file_id:
            self.downloads[part.deferred_file_id] = part.label
        elif kind == "tab":
            self._tabs.setdefault(path[:-1], []).append(part.label)
        elif kind in _NEW_VALUES and part.id and not getattr(part, "disabled", False):
            tabs = self._tabs[path] = []
            if getattr(part, "set_value", False):
                self._values.pop(part.id, None)
            if getattr(part, "label", "") not in _LEAVING:

                def changed(rng: random.Random) -> WidgetState:
                    return WidgetState(id=part.id, **_NEW_VALUES[kind](tabs or part, rng))

                label = getattr(part, "label", kind)
                self.controls[part.id] = Control(label, delta.fragment_id, changed)

    def _fail(self, text: str) -> None:
        self.errors.append(f"{text} After: {' > '.join(self.trail)}")


def _one_of(options: Any, rng: random.Random) -> dict[str, Any]:
    return {"string_value": rng.choice(options)} if options else {}


def _some_of(options: Any, count: int, rng: random.Random) -> dict[str, Any]:
    picked = sorted(rng.sample(range(len(options)), min(count, len(options))))
    return {"string_array_value": {"data": [options[index] for index in picked]}}


def _slide(slider: Any, rng: random.Random) -> dict[str, Any]:
    if slider.options:
        return _some_of(slider.options, len(slider.default), rng)
    steps = int((slider.max - slider.min) / slider.step)
    values = [slider.min + slider.step * rng.randint(0, steps) for _ in slider.default]
    return {"double_array_value": {"data": sorted(values)}}


def _step(number: Any, rng: random.Random) -> dict[str, Any]:
    value = (number.value or number.default or number.min) + number.step * rng.randint(-3, 3)
    return {"double_value": min(max(value, number.min), number.max)}


_NEW_VALUES: dict[str, Callable[[Any, random.Random], dict[str, Any]]] = {
    "selectbox": lambda box, rng: _one_of(box.options, rng),
    "radio": lambda radio, rng: _one_of(radio.options, rng),
    "tab_container": _one_of,
    "multiselect": lambda box, rng: _some_of(box.options, box.max_selections or 8, rng),
    "button_group": lambda group, rng: _some_of([each.content for each in group.options], 1, rng),
    "slider": _slide,
    "number_input": _step,
    "checkbox": lambda box, rng: {"bool_value": rng.random() < 0.7},
    "expandable": lambda section, rng: {"bool_value": True},
    "popover": lambda panel, rng: {"bool_value": True},
    "button": lambda button, rng: {"trigger_value": True},
}
