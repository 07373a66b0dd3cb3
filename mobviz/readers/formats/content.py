"""A file, and its content in the forms in which formats ask for it."""

import json
import math
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from io import StringIO
from pathlib import PurePosixPath
from typing import Any, Self
from xml.etree.ElementTree import Element

import pandas as pd
from charset_normalizer import from_bytes
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from mobviz.core.errors import InputError
from mobviz.readers import archives
from mobviz.readers.limits import Budget

_HEAD_BYTES = 4096
# The first that decodes is taken: a table holds too little prose to judge by its language.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a]")


@dataclass(frozen=True)
class File:
    """`name` is relative to what was given, so it shows nothing of the machine."""

    name: str
    read: Callable[[], bytes | pd.DataFrame]
    is_member: bool = False  # found in a folder or archive, not picked by the user
    is_study: bool = False
    sidecars: Mapping[str, "File"] = field(default_factory=dict)  # a shapefile's, by suffix

    @property
    def suffix(self) -> str:
        return PurePosixPath(archives.SUFFIX.sub("", self.name)).suffix.lower()


@dataclass(eq=False)
class Content:
    file: File
    budget: Budget
    data: bytes = b""
    frame: pd.DataFrame | None = None
    _text: bytes | None = None

    @classmethod
    def of(cls, file: File, budget: Budget) -> Self:
        held = file.read()
        return cls(file, budget, held) if isinstance(held, bytes) else cls(file, budget, frame=held)

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def head(self) -> bytes:
        return self.data[:_HEAD_BYTES]

    @property
    def text(self) -> bytes:
        """As UTF-8. Not a cached_property, which before Python 3.12 locks out other threads."""
        if self._text is None:
            self._text = as_utf8(self.name, self.data)
        return self._text

    @property
    def text_head(self) -> bytes:
        return self.text[:_HEAD_BYTES].lstrip()

    @cached_property
    def document(self) -> Any:
        """Parsed JSON, whole or one record a line. None if the file is something else."""
        text = self.text
        looks_like_it = re.match(rb'\{\s*["}]|\[\s*[{\[\]]', self.text_head)
        if not (looks_like_it or (self.file.suffix.endswith("json") and self.text_head)):
            return None
        self.budget.spend_on_json(self.name, text)
        if re.match(rb"\s*\{[^\n]*\}\s*\n\{", text):
            text = b"[%b]" % b",\n".join(line for line in text.splitlines() if line.strip())
        try:
            return json.loads(text, object_hook=_without_sensor_readings)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.name} is cut off or is not valid JSON ({error}).") from error

    def elements(self) -> Iterator[Element]:
        """XML elements as they close, without namespaces. No entity or link is followed."""
        try:
            for _, element in iterparse(StringIO(self.text.decode().lstrip())):
                element.tag = element.tag.rpartition("}")[2]
                yield element
        except DefusedXmlException as error:
            raise InputError(f"{self.name} declares XML entities, which are refused.") from error
        except ParseError as error:
            raise InputError(f"{self.name} is cut off or is not valid XML ({error}).") from error

    @contextmanager
    def refusing_malformed_records(self) -> Iterator[None]:
        try:
            yield
        except (AttributeError, TypeError, KeyError, IndexError) as error:
            raise InputError(f"{self.name} is JSON, but some records are malformed.") from error


def as_utf8(name: str, data: bytes) -> bytes:
    head = data[:_HEAD_BYTES]
    is_wide = head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if not is_wide and len(_CONTROL_BYTES.findall(head)) > len(head) / 30:
        raise InputError(f"{name} is a binary file, not a table or a track.")
    if data.isascii():
        return data
    readings = from_bytes(data, steps=1, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not readings:
        raise InputError(f"{name} is in an unknown text encoding. Save it as UTF-8.")
    return str(min(readings, key=lambda each: _ENCODINGS.index(each.encoding))).encode()


def _without_sensor_readings(record: dict[str, Any]) -> dict[str, Any]:
    """They are most of Google's Records.json, and are dropped as it is parsed to save memory."""
    if "latitudeE7" not in record:
        return record
    return {key: value for key, value in record.items() if not isinstance(value, list | dict)}
