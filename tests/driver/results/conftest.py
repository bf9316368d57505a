import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def bench(driver, tmp_path, monkeypatch):
    """Runs the program in an empty folder, which is also the test's."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **options):
        command = [driver, *map(str, arguments)]
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run(
            command, stderr=subprocess.PIPE, encoding="utf-8", timeout=60, check=False, **options
        )

    return run


def _on_documents(bench, command):
    def run(*documents, options=()):
        names = [f"{index}.json" for index in range(len(documents))]
        for name, document in zip(names, documents, strict=True):
            Path(name).write_text(json.dumps(document))
        Path("out.json").unlink(missing_ok=True)
        done = bench(command, *names, "--json", "out.json", *options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(Path("out.json").read_text()), done

    return run


@pytest.fixture
def merge(bench):
    return _on_documents(bench, "merge")


@pytest.fixture
def compare(bench):
    return _on_documents(bench, "compare")
