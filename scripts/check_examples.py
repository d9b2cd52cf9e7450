"""Fails unless each C++ block of the README and docs/ stands, line for line, in a file of test/ or samples/ or a header."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def squeezed(text: str) -> str:
    """The text without indentation, alignment or empty lines."""
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n" + "\n".join(line for line in lines if line) + "\n"


def main() -> int:
    folders = (ROOT / "test", ROOT / "samples", ROOT / "benchmark", ROOT / "etl_like")
    files = (path for folder in folders for path in folder.rglob("*") if path.suffix in (".cpp", ".hpp", ".cu"))
    sources = [squeezed(path.read_text()) for path in files]
    missing = 0
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^```cpp\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if not any(squeezed(block[1]) in source for source in sources):
                line = text.count("\n", 0, block.start()) + 1
                print(f"{page.relative_to(ROOT)}:{line}: this example is in no compiled file", file=sys.stderr)
                missing += 1
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
