"""Fails unless each public function that takes an expression is tried on a variable: in every_function.cpp, which shows
that its result has a gradient or needs none, or in a file which shows that it is refused."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TRIED = ["grad/every_function.cpp", "misuse/variables.cpp", "interop/refused.cpp", "mpi/refused.cpp"]
OPERAND = re.compile(r"\b(expression|operand|operands|list_of_expressions|source_list)\b")
NAME = re.compile(r"\b(?!requires|decltype|sizeof|operator)([a-z_][a-z_0-9]*)\(")


def public_functions(text):
    """The names of the templates on expressions, outside classes and `detail`, and of those that macros define."""
    scopes = []
    for block in re.split(r"\n\n+", re.sub(r"^ *///.*\n", "", text, flags=re.MULTILINE)):
        for line in block.splitlines():
            if re.match(r"(inline )?namespace .*\{$", line):
                scopes.append(line)
            elif line.startswith("}  // namespace"):
                scopes.pop()
        if any("detail" in scope for scope in scopes):
            continue
        yield from re.findall(r"^ETL_LIKE_(?!REFUSE)\w+\(([a-z_0-9]+)[,)]", block, flags=re.MULTILINE)
        for head in re.findall(r"^template <[^{;]*\{", block, flags=re.MULTILINE):
            if OPERAND.search(head) and not re.search(r"^(class|struct) ", head, flags=re.MULTILINE):
                yield from NAME.findall(head)[:1]


def main():
    tried = "".join((ROOT / "test" / name).read_text() for name in TRIED)
    names = {name for header in (ROOT / "etl_like").rglob("*.hpp") for name in public_functions(header.read_text())}
    assert len(names) > 200, f"only {len(names)} functions were found"
    untried = sorted(name for name in names if not re.search(rf"::{name}\b", tried))
    print(f"{len(names) - len(untried)} of {len(names)} functions are tried on a variable. Untried:", *untried)
    return 1 if untried else 0


if __name__ == "__main__":
    sys.exit(main())
