"""Shows tensors, views and variables in gdb. Load it with `source`."""

import math
import struct
from typing import Any

import gdb
import gdb.printing


def indices_in(array: Any, rank: int) -> list[int]:
    """Of a std::array, in any standard library."""
    first = array[array.type.fields()[0]]
    return [int(first[axis]) for axis in range(rank)]


def element_text(element: Any) -> str:
    kind = element.type.strip_typedefs()
    if "basic_float16" in str(kind):
        bits = struct.pack("<H", int(element["bits"]))
        return f"{(struct.unpack('<f', bytes(2) + bits) if 'brain' in str(kind) else struct.unpack('<e', bits))[0]:g}"
    if "complex" in str(kind):
        parts = element.address.cast(kind.template_argument(0).pointer())
        return f"{complex(float(parts[0]), float(parts[1])):g}"
    return str(int(element) if kind.sizeof == 1 and kind.code != gdb.TYPE_CODE_BOOL else element)


def nested_text(data: Any, shape: list[int], strides: list[int], room: float) -> tuple[str, float]:
    """At most `room` elements in braces, and the room that is left."""
    if not shape:
        return element_text(data.dereference()), room - 1
    parts = []
    for i in range(shape[0]):
        if room <= 0:
            parts.append("...")
            break
        text, room = nested_text(data + i * strides[0], shape[1:], strides[1:], room)
        parts.append(text)
    return "{" + ", ".join(parts) + "}", room


class Printer:
    def __init__(self, value: Any) -> None:
        if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            value = value.referenced_value()
        self.value = value
        self.type = value.type.strip_typedefs()
        self.element, self.rank = self.type.template_argument(0), int(self.type.template_argument(1))
        self.kind = self.type.tag.split("<")[0].rsplit("::", 1)[1].removeprefix("thin_")

    def layout(self) -> tuple[Any, list[int], list[int]]:
        if self.kind != "variable":
            window = self.value["window_"] if self.kind == "tensor" else self.value
            return window["data_"], indices_in(window["shape_"], self.rank), indices_in(window["strides_"], self.rank)
        shape, block = indices_in(self.value["shape_"], self.rank), self.value["state_"]["value_"]["control_"]
        data = (block["data"] if block else block).cast(self.element.pointer())
        return data, shape, [math.prod(shape[axis + 1 :]) for axis in range(self.rank)]

    def to_string(self) -> str:
        data, shape, strides = self.layout()
        title = f"{self.kind}<{self.element}> {shape}"
        if str(self.type.template_argument(2)) != "etl_like::host":
            return f"{title} on the GPU"
        if not data or min(shape, default=1) <= 0:
            return title
        return f"{title} = {nested_text(data, shape, strides, gdb.parameter('print elements') or math.inf)[0]}"


printers = gdb.printing.RegexpCollectionPrettyPrinter("etl_like")
printers.add_printer("arrays", r"^etl_like::(tensor|view|variable|detail::thin_view)<[^()]*>$", Printer)
gdb.printing.register_pretty_printer(None, printers, replace=True)
