"""Executes one block of an sm_90 kernel from nvdisasm's listing, to count the instructions that its warps issue.

Every thread is a lane of a NumPy array. It knows only the instructions that the benchmark's kernels have, and their
floating-point results are close to the hardware's, not equal to them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Lanes = NDArray[Any]

WORD = 0xFFFFFFFF
PARAMETERS = 0x210  # where a kernel's argument starts in the constant bank
RESERVED_SHARED = 0x400
SHARED_WINDOW = 0x7F00  # the upper word of a generic address in shared memory
MEETINGS = {"BSYNC": 1, "WARPSYNC": 1, "SHFL": 1, "BAR": 2}  # Lanes wait there for all that may still come.
PREDICATE = re.compile(r"!?U?P[\dT]$")
COMPARISONS = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}
JOINS = {"AND": np.logical_and, "OR": np.logical_or, "XOR": np.logical_xor}


@dataclass
class Instruction:
    guard: str
    name: str
    modifiers: list[str]
    operands: list[str]


@dataclass
class Kernel:
    code: list[Instruction]
    labels: dict[str, int]


def read_kernels(listing: str) -> dict[str, Kernel]:
    kernels = {}
    for section in listing.split("\n.text.")[1:]:
        kernel = kernels[section[: section.index(":")]] = Kernel([], {})
        for line in section.splitlines():
            if line.endswith(":"):
                kernel.labels[line[:-1].strip()] = len(kernel.code)
            elif found := re.match(r"\s+/\*[0-9a-f]+\*/\s+(?:@(\S+) )?(\S+)(.*?);", line):
                name, *modifiers = found[2].split(".")
                operands = found[3].replace(".reuse", "").replace(",", " ").split()
                kernel.code.append(Instruction(found[1] or "PT", name.removeprefix("U"), modifiers, operands))
    return kernels


def input_at(address: Lanes) -> Lanes:
    """What device memory holds until it is written: floats from 0.5 to 1.5."""
    scrambled = address.astype(np.uint64) // np.uint64(4) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(44)
    return (0.5 + scrambled / 2**20).astype(np.float32)


def signed(word: Lanes) -> Lanes:
    return word.astype(np.int32).astype(np.int64)


def table_of(bits: int, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    result = a ^ a
    for row in range(8):
        if bits >> row & 1:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


class Block:
    """Block 0 of a launch. A register is held in an int64, from 0 to 2^32 - 1."""

    def __init__(self, kernel: Kernel, threads: int, shared_bytes: int, argument: bytes) -> None:
        self.kernel = kernel
        self.thread = np.arange(threads)
        self.zero = np.zeros(threads, np.int64)
        self.active = self.thread >= 0
        self.state: dict[str, Lanes] = {"PT": self.active, "UPT": self.active}
        self.constants = np.frombuffer(bytes(PARAMETERS) + argument, np.uint32).astype(np.int64)
        self.shared = np.zeros((RESERVED_SHARED + shared_bytes) // 4, np.int64)
        self.written: dict[int, int] = {}
        self.issued = 0

    def run(self) -> None:
        code = self.kernel.code
        end = len(code)
        order = np.array([MEETINGS.get(own.name, 0) * end + at for at, own in enumerate(code)] + [3 * end])
        places = self.zero.copy()
        with np.errstate(all="ignore"):
            while (first := int(order[places].min())) < order[end]:
                at = first % end
                own, here = code[at], places == at
                self.issued += int(here.reshape(-1, 32).any(axis=1).sum())
                self.active = here & self.test(own.guard)
                places[here] += 1
                if own.name in ("BRA", "CALL") and "DIV" not in own.modifiers:  # Warps are whole at each shuffle.
                    taken = self.active & self.test(own.operands[0] if len(own.operands) > 1 else "PT")
                    places[taken] = self.kernel.labels[own.operands[-1].strip("`()")]
                elif own.name == "RET":
                    places[self.active] = self.word(own.operands[0])[self.active] // 16
                elif own.name == "EXIT":
                    places[self.active] = end
                elif (
                    own.name not in ("BRA", "BSSY", "BSYNC", "BREAK", "BAR", "WARPSYNC", "NOP", "YIELD")
                    and self.active.any()
                ):
                    self.execute(own)

    # Operands

    def test(self, name: str) -> Lanes:
        value: Lanes = self.state.get(name.lstrip("!"), self.zero != 0)
        return ~value if name[0] == "!" else value

    @staticmethod
    def after(name: str, count: int) -> str:
        return re.sub(r"\d+$", lambda number: str(int(number[0]) + count), name)

    def word(self, text: str) -> Lanes:
        """A negated register is 2^32 minus its value, so that a sum has the hardware's carry."""
        if text[0] == "-" and "R" in text:
            return 2**32 - self.word(text[1:])
        if text[0] == "~":
            return WORD - self.word(text[1:])
        return self.state.get(text, self.zero) if "R" in text else self.zero + (int(text, 0) & WORD)

    def wide(self, text: str) -> Lanes:
        if text[0] == "-" and "R" in text:
            return -self.wide(text[1:])
        return self.word(text) | self.word(self.after(text, 1)) << 32 if "R" in text else self.zero + int(text, 0)

    def real(self, text: str, is_double: bool = False) -> Lanes:
        if "R" not in text:
            return self.zero + float(text.replace("QNAN", "NAN"))
        if text[0] in "-|":
            return -self.real(text[1:], is_double) if text[0] == "-" else abs(self.real(text[1:-1], is_double))
        if is_double:
            return self.wide(text).view(np.float64)
        return self.word(text).astype(np.uint32).view(np.float32).astype(np.float64)

    def address(self, text: str) -> Lanes:
        parts = text[text.rindex("[") + 1 : -1].split("+")
        terms = [self.wide(part[:-3]) if part.endswith(".64") else signed(self.word(part)) for part in parts]
        return np.asarray(sum(terms))

    def put(self, name: str, value: Lanes, words: int = 1) -> None:
        if name in ("RZ", "URZ", "PT", "UPT"):
            return
        if PREDICATE.match(name):
            self.state[name] = np.where(self.active, value != 0, self.test(name))
            return
        self.state[name] = np.where(self.active, value & WORD, self.word(name))
        if words > 1:
            self.put(self.after(name, 1), value >> 32)

    def put_real(self, name: str, value: Lanes, is_double: bool = False, modifiers: tuple[str, ...] = ()) -> None:
        if is_double:
            self.put(name, value.astype(np.float64).view(np.int64), 2)
            return
        single = (np.clip(value, 0, 1) if "SAT" in modifiers else value).astype(np.float32)
        if "RM" in modifiers:
            single = np.where(single > value, np.nextafter(single, np.float32(-np.inf)), single)
        self.put(name, single.view(np.uint32).astype(np.int64))

    # Instructions

    def execute(self, own: Instruction) -> None:
        kinds: dict[str, Callable[[Instruction], None]] = {
            "LD LDG LDS LDC ST STG STS": self.move,
            "IADD3 VIADD IMAD LEA": self.add,
            "ISETP FSETP DSETP": self.compare,
            "FADD FMUL FFMA DADD DMUL DFMA MUFU F2F I2F FMNMX": self.calculate,
        }
        next((way for names, way in kinds.items() if own.name in names.split()), self.rearrange)(own)

    def move(self, own: Instruction) -> None:
        if {"U8", "S8", "U16", "S16"} & set(own.modifiers):
            raise NotImplementedError(own)
        is_load = own.name.startswith("LD")
        register, place = own.operands if is_load else reversed(own.operands)
        first = self.address(place)
        for i in range(4 if "128" in own.modifiers else 2 if "64" in own.modifiers else 1):
            name, address = self.after(register, i), np.where(self.active, first + 4 * i, 0)
            is_shared = self.active & (own.name in ("LDS", "STS") or address >> 32 == SHARED_WINDOW)
            slots = np.where(is_shared, address & WORD, 0) // 4
            if own.name == "LDC":
                self.put(name, self.constants[address // 4])
            elif is_load:
                self.put(name, np.where(is_shared, self.shared[slots], input_at(address).view(np.uint32)))
            else:
                self.shared[slots[is_shared]] = self.word(name)[is_shared]
                lanes = self.active & ~is_shared
                self.written.update(zip(address[lanes].tolist(), self.word(name)[lanes].tolist(), strict=True))

    def add(self, own: Instruction) -> None:
        to, *rest = own.operands
        carries = [rest.pop(0) for _ in range(2) if PREDICATE.match(rest[0])]
        carry = sum(self.test(text).astype(np.int64) for text in rest if PREDICATE.match(text))
        rest = [text for text in rest if not PREDICATE.match(text)]
        words = [self.word(text) for text in rest]
        if own.name == "IMAD" and {"WIDE", "HI"} & set(own.modifiers):
            a, b = (word & WORD if "U32" in own.modifiers else signed(word) for word in words[:2])
            total: Lanes = a * b + self.wide(rest[2]) + carry
            self.put(to, total >> 32) if "HI" in own.modifiers else self.put(to, total, 2)
            for name in carries:
                self.put(name, total.view(np.uint64) < (a * b).view(np.uint64))
            return
        if own.name == "IMAD":
            words = [words[0] * words[1] & WORD, words[2]]
        elif own.name == "LEA":
            upper = signed(words[0]) >> 32 if "SX32" in own.modifiers else words[2] if len(words) == 4 else self.zero
            shifted = (upper << 32 | words[0] & WORD) << words[-1]
            words = [(shifted >> 32 if "HI" in own.modifiers else shifted) & WORD, words[1]]
        total = np.asarray(sum(words) + carry)
        self.put(to, total)
        for count, name in enumerate(carries):
            self.put(name, total >> 32 > count)

    def compare(self, own: Instruction) -> None:
        to, _, left, right, other, *lower = own.operands
        kind = own.modifiers[0]
        if own.name == "ISETP":
            a, b = (self.word(text) if "U32" in own.modifiers else signed(self.word(text)) for text in (left, right))
            holds = COMPARISONS[kind](a, b)
            if lower:
                holds = np.where(a == b, self.test(lower[0]), holds)
        else:
            a, b = (self.real(text, own.name == "DSETP") for text in (left, right))
            ordered = kind != "NAN" and COMPARISONS[kind[:2]](a, b)
            holds = np.where(np.isnan(a) | np.isnan(b), len(kind) == 3, ordered)
        join = next(JOINS[name] for name in own.modifiers if name in JOINS)
        self.put(to, join(holds, self.test(other)))

    def calculate(self, own: Instruction) -> None:
        to, *rest = own.operands
        is_double = own.name[0] == "D" or own.modifiers[:1] == ["F64"]
        value: Lanes
        if own.name == "I2F":
            whole = self.wide(rest[0]) if "S64" in own.modifiers else self.word(rest[0])
            value = (whole if {"S64", "U32"} & set(own.modifiers) else signed(whole)).astype(np.float64)
        elif own.name == "F2F":
            value = self.real(rest[0], not is_double)
        elif own.modifiers == ["RCP64H"]:
            self.put(to, (1 / (self.word(rest[0]) << 32).view(np.float64)).view(np.int64) >> 32)
            return
        elif own.name == "MUFU":
            x = self.real(rest[0])
            value = {"EX2": 2**x, "RCP": 1 / x, "RSQ": x**-0.5}[own.modifiers[0]]
        elif own.name == "FMNMX":
            a, b = self.real(rest[0]), self.real(rest[1])
            value = np.where(self.test(rest[2]), np.minimum(a, b), np.maximum(a, b))
        else:
            a, b, *c = (self.real(text, is_double).astype(np.longdouble) for text in rest)
            value = a + b if own.name.endswith("ADD") else a * b + sum(c)
        self.put_real(to, value, is_double, tuple(own.modifiers))

    def rearrange(self, own: Instruction) -> None:
        to, *rest = own.operands
        word, test, modifiers = self.word, self.test, own.modifiers
        match own.name:
            case "MOV" | "R2UR":
                self.put(to, word(rest[0]))
            case "CS2R":
                self.put(to, self.zero, 1 if "32" in modifiers else 2)
            case "S2R" | "S2UR":
                special = {"TID.X": self.thread, "LANEID": self.thread % 32, "SWINHI": self.zero + SHARED_WINDOW}
                self.put(to, (special | {"CTAID.X": self.zero, "CgaCtaId": self.zero})[rest[0].removeprefix("SR_")])
            case "SEL":
                self.put(to, np.where(test(rest[2]), word(rest[0]), word(rest[1])))
            case "FSEL":  # which also moves the halves of doubles, so it must keep every bit
                for text, lanes in zip(rest[:2], (test(rest[2]), ~test(rest[2])), strict=True):
                    bits = word(text) if text[0] == "R" else self.real(text).astype(np.float32).view(np.uint32)
                    self.state["either"] = np.where(lanes, bits, self.state.get("either", self.zero))
                self.put(to, self.state["either"])
            case "HFMA2":  # only ever a way to load a constant
                upper, lower = (int(np.float16(text).view(np.uint16)) for text in rest[2:])
                self.put(to, self.zero + (upper << 16 | lower))
            case "F2I":
                self.put(to, self.real(rest[0]).astype(np.int64))
            case "FCHK":  # whether a division needs its slow path
                sizes = abs(self.real(rest[0])), abs(self.real(rest[1]))
                self.put(to, ~((np.minimum(*sizes) > 2.0**-60) & (np.maximum(*sizes) < 2.0**60)))
            case "LOP3":
                *targets, a_text, b_text, c_text, bits_text, _ = own.operands
                value = table_of(int(bits_text, 0), word(a_text), word(b_text), word(c_text)) & WORD
                for name in targets:
                    self.put(name, value)
            case "PLOP3":
                self.put(to, table_of(int(rest[4], 0), test(rest[1]), test(rest[2]), test(rest[3])))
            case "SHF":
                pair = word(rest[2]) << 32 | word(rest[0])
                count = np.minimum(word(rest[1]), 63 if {"U64", "S64"} & set(modifiers) else 32)
                logical = (pair.view(np.uint64) >> count.view(np.uint64)).view(np.int64)
                moved = pair << count if "L" in modifiers else pair >> count if modifiers[1][0] == "S" else logical
                self.put(to, moved >> 32 if "HI" in modifiers else moved)
            case "PRMT":
                pair, value = word(rest[2]) << 32 | word(rest[0]), self.zero
                for i in range(4):
                    choice = word(rest[1]) >> 4 * i
                    byte = pair >> 8 * (choice & 7) & 0xFF
                    value = value | np.where(choice & 8, (byte >> 7) * 0xFF, byte) << 8 * i
                self.put(to, value)
            case "VIMNMX" | "VIADDMNMX":
                *terms, b = (word(text) & WORD for text in rest[:-1])
                a = np.asarray(sum(terms)) & WORD
                a, b = (a, b) if "U32" in modifiers else (signed(a), signed(b))
                value = np.where(test(rest[-1]), np.minimum(a, b), np.maximum(a, b))
                self.put(to, np.maximum(value, 0) if "RELU" in modifiers else value)
            case "R2P":
                name, _, which = rest[0].partition(".B")
                for i in range(7):
                    if int(rest[1], 0) >> i & 1:
                        self.put(f"P{i}", word(name) >> 8 * int(which or 0) + i & 1)
            case "P2R":
                flags = sum(test(f"P{i}").astype(np.int64) << i for i in range(7))
                self.put(to, word(rest[1]) & ~word(rest[2]) | flags & word(rest[2]))
            case "SHFL" if "BFLY" in modifiers:
                self.put(rest[0], word(rest[1])[self.thread ^ word(rest[2]) % 32])
            case "SHFL" if "IDX" in modifiers:
                kept = word(rest[3]) >> 8 & 31
                self.put(rest[0], word(rest[1])[self.thread & (kept - 32) | word(rest[2]) & 31 & ~kept])
            case "VOTEU" if "ALL" in modifiers:
                self.put(to, (test(rest[0]) | ~self.active).reshape(-1, 32).all(axis=1).repeat(32))
            case _:
                raise NotImplementedError(own)
