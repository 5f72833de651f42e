"""The stubs, the docstrings and the example."""

import os
import sys
from pathlib import Path

import nbformat
import portent
from conftest import program
from nbclient import NotebookClient

PYTHON = Path(__file__).parents[1]


def test_the_stubs_are_those_of_the_module(monkeypatch):
    monkeypatch.setitem(os.environ, "MYPYPATH", str(PYTHON))
    settings = ("--mypy-config-file", PYTHON.parent / "mypy.ini")
    assert "Success" in program(sys.executable, "-m", "mypy.stubtest", "portent._native", *settings)


def test_all_that_is_public_has_a_docstring():
    for name in portent.__all__:
        item = getattr(portent, name)
        members = [it for key, it in vars(item).items() if not key.startswith("_")]
        assert all(it.__doc__ for it in [item, *members]), name


def test_the_example_notebook_runs():
    notebook = NotebookClient(nbformat.read(PYTHON / "example.ipynb", 4)).execute()
    outputs = [it for cell in notebook.cells for it in cell.get("outputs", [])]
    shown = [it.get("data", {}) for it in outputs]
    assert any("<iframe" in it.get("text/html", "") for it in shown)
    assert any("image/png" in it for it in shown)
    # A progress bar has been shown, and then emptied.
    assert any(it.get("text/html") == "" for it in shown)
