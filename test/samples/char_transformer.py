"""Trains the character-level transformer briefly: char_transformer.py PROGRAM."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
LINE = "naïve café owners count zebras\n"


class Training(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_on(self, data, checkpoint, *options):
        (self.folder / "text").write_bytes(data)
        command = [PROGRAM, "text", "--checkpoint", checkpoint, "--length", "0", *options]
        return subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", check=False)

    def saved(self, data, checkpoint, steps):
        self.assertEqual(self.run_on(data, checkpoint, "--steps", str(steps)).returncode, 0)
        return (self.folder / checkpoint).read_bytes()

    def test_it_learns_a_repeated_line(self):
        output = self.run_on((LINE * 20).encode(), "a", "--steps", "60", "--length", "200").stdout
        self.assertIn("100%", output)
        self.assertIn("café owners count", output)

    def test_a_resumed_run_has_the_same_bits(self):
        data = (LINE * 20).encode()
        self.saved(data, "resumed", 2)
        self.assertEqual(self.saved(data, "resumed", 4), self.saved(data, "straight", 4))

    def test_a_checkpoint_of_the_first_format_goes_on_with_the_same_bits(self):
        data = (LINE * 20).encode()
        saved = self.saved(data, "old", 2)
        end = 8 + int.from_bytes(saved[:8], "little")
        arrays = json.loads(saved[8:end])
        header, body = {"__metadata__": {"alphabet": arrays.pop("__metadata__")["alphabet"]}}, b""
        for name, array in arrays.items():
            if not re.search(r"param_groups|(weight|bias)\.step", name):
                start, stop = array["data_offsets"]
                array["data_offsets"] = [len(body), len(body) + stop - start]
                header[re.sub(r"(letters|places)\.weight", r"\1", name)] = array
                body += saved[end + start : end + stop]
        text = json.dumps(header).encode()
        (self.folder / "old").write_bytes(len(text).to_bytes(8, "little") + text + body)
        self.assertEqual(self.saved(data, "old", 4), self.saved(data, "straight", 4))

    def test_a_file_from_windows_is_the_same_text(self):
        windows = (LINE * 20).replace("\n", "\r\n").encode("utf-8-sig")
        self.assertEqual(self.saved(windows, "windows", 1), self.saved((LINE * 20).encode(), "clean", 1))

    def test_bad_input_is_named(self):
        for encoding in ("utf-16", "utf-16-le", "cp1252"):
            self.assertIn("not UTF-8", self.run_on((LINE * 20).encode(encoding), "a").stderr)
        self.assertIn("more than 64 characters", self.run_on(b"short", "a").stderr)
        before = self.saved((LINE * 20).encode(), "a", 1)
        self.assertIn("not a checkpoint for this text", self.run_on(b"other " * 20, "a").stderr)
        self.assertEqual((self.folder / "a").read_bytes(), before)


unittest.main()
