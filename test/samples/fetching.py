"""Checks what scripts/run-model fetches and says, against a stand-in for the hub: fetching.py PROGRAMS_FOLDER."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

try:
    import huggingface_hub  # noqa: F401
    import jinja2  # noqa: F401
    import PIL  # noqa: F401
    from tokenizers import Tokenizer, models
except ImportError as missing:
    print(f"Skipped: {missing}. This test needs the packages that scripts/run-model installs.")
    sys.exit(77)

PROGRAMS = Path(sys.argv.pop(1)).resolve()
RUN = Path(__file__).resolve().parents[2] / "samples/models/run.py"
COMMIT = "1" * 40
SETTINGS = {
    "config.json": '{"model_type": "bert"}',
    "tokenizer.json": Tokenizer(models.WordLevel({"a": 0}, "a")).to_str(),
}


class Hub(BaseHTTPRequestHandler):
    """Serves `server.files` as owner/model. A file whose text is None is listed, but not there."""

    def do_GET(self):
        files, path = self.server.files, self.path.split("?")[0]
        if path.startswith("/api/models/owner/model/tree/"):
            listed = [(name, (text or "").encode()) for name, text in files.items()]
            tree = [{"type": "file", "path": n, "size": len(b), "oid": hashlib.sha1(b).hexdigest()} for n, b in listed]
            text = json.dumps(tree)
        elif path.startswith("/api/models/owner/model"):
            text = json.dumps({"id": "owner/model", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]})
        else:
            name = path.split("/", 5)[-1]
            self.server.asked.add(name)
            text = files.get(name) if path.startswith("/owner/model/resolve/") else None
        body = (text or "").encode()
        self.send_response(404 if text is None else 200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Fetching(unittest.TestCase):
    def setUp(self):
        home = tempfile.TemporaryDirectory()
        self.addCleanup(home.cleanup)
        self.home = Path(home.name)
        self.hub = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
        self.hub.asked = set()
        threading.Thread(target=self.hub.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(self.hub.server_close)
        self.addCleanup(self.hub.shutdown)

    def failure(self, files, status, model="owner/model", **more):
        self.hub.files = files
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        own = {"HF_HOME": str(self.home), "HF_ENDPOINT": f"http://127.0.0.1:{self.hub.server_port}", "no_proxy": "*"}
        command = [sys.executable, "-B", RUN, "--programs", PROGRAMS, "embed", "--model", model, "a"]
        done = subprocess.run(command, env=others | own | more, capture_output=True, text=True)
        self.assertNotIn("Traceback", done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def test_pickled_weights_are_named_and_not_fetched(self):
        files = SETTINGS | {"pytorch_model.bin": "PK"}
        self.assertRegex(self.failure(files, 1), "only in pytorch_model.bin.*save_pretrained")
        self.assertNotIn("pytorch_model.bin", self.hub.asked)
        for name, text in files.items():
            (self.home / name).write_text(text)
        self.assertRegex(self.failure({}, 1, self.home), "only in pytorch_model.bin.*save_pretrained")

    def test_a_file_that_the_model_lacks_is_named(self):
        self.assertRegex(self.failure({"config.json": "{}"}, 1), "has no tokenizer.json.*save_pretrained")

    def test_a_404_for_one_file_is_not_blamed_on_the_connection(self):
        message = self.failure(SETTINGS | {"model.safetensors": None}, os.EX_UNAVAILABLE)
        self.assertRegex(message, "answers 404 for .*/model.safetensors; get that file")
        self.assertNotIn("connection", message)

    def test_a_wrong_name_and_a_hub_out_of_reach_are_told_apart(self):
        self.assertIn("check the name owner/other", self.failure({}, os.EX_UNAVAILABLE, "owner/other"))
        self.assertIn("cannot be reached", self.failure({}, os.EX_UNAVAILABLE, HF_HUB_OFFLINE="1"))

    def test_shards_and_modules_are_fetched_and_then_found_offline(self):
        wanted = SETTINGS | {
            "model.safetensors.index.json": '{"weight_map": {"x": "part-1.safetensors"}}',
            "part-1.safetensors": "version https://git-lfs",
            "modules.json": '[{"path": ""}, {"path": "2_Dense"}]',
            "2_Dense/model.safetensors": "dense",
        }
        # The program's own complaint shows that it was given the shard.
        self.assertIn("Git LFS pointer", self.failure(wanted | {"other.safetensors": "large"}, 1))
        self.assertLessEqual(set(wanted), self.hub.asked)
        self.assertNotIn("other.safetensors", self.hub.asked)
        self.assertIn("Git LFS pointer", self.failure({}, 1, HF_HUB_OFFLINE="1"))


if __name__ == "__main__":
    unittest.main()
