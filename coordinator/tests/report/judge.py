"""Opens a results folder's report in headless Chromium, and holds it to scripts/sql in DuckDB.

Usage: judge.py FOLDER. Prints what the page shows, and every fault found, as JSON.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import duckdb
from playwright.sync_api import Page, sync_playwright

SQL = Path(__file__).resolve().parents[3] / "scripts" / "sql"
SECONDS = {"s": 1, "min": 60, "h": 3600, "days": 86400, "events": 1}
VERDICTS = {"Holds": 1, "Does not hold": 0}

READ_PAGE = """() => ({
  text: document.body.innerText,
  verdict: [...document.querySelectorAll("#verdict :is(p, li)")].map(node => node.textContent),
  elements: [...new Set([...document.querySelectorAll("*")].map(node => node.localName))],
  facts: [...document.querySelectorAll("[data-fact]")].map(node => [node.dataset.fact, node.textContent]),
  hovers: [...document.querySelectorAll("figure")].map(figure =>
    [figure.id, [...figure.querySelectorAll("title")].map(title => title.textContent)]),
})"""

CUT_OFF = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  return [...svg.querySelectorAll("*:not(title)")].filter(mark => {
    const box = mark.getBoundingClientRect();
    return box.left < frame.left - 1 || box.right > frame.right + 1
      || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
  }).map(mark => mark.outerHTML.slice(0, 200));
})"""


TAP = """figure => {
  const title = document.querySelector(`#${figure} title`), tip = document.querySelector(".tip");
  title.parentNode.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  return !tip.hidden && tip.textContent === title.textContent;
}"""


@cache
def database() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    connection.execute((SQL / "common/tuning.sql").read_text())
    if Path("report/forecasts.parquet").exists():
        connection.execute((SQL / "common/forecaster.sql").read_text())
    return connection


def query(name: str) -> list[dict[str, Any]]:
    result = database().execute((SQL / f"{name}.sql").read_text())
    columns = [column[0] for column in result.description or []]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]


def agrees(shown: str, value: Any) -> bool:
    """Whether a text is the value, rounded as the page rounds."""
    if value is None or isinstance(value, str):
        return shown == value
    if shown in VERDICTS:
        return bool(VERDICTS[shown] == value)
    if shown.endswith("%"):
        return abs(float(shown[:-1]) - 100 * float(value)) <= 0.0501
    digits, _, unit = shown.replace(",", "").partition(" ")
    error = abs(float(digits) * SECONDS.get(unit, 1) - float(value))
    if isinstance(value, int):
        return error == 0
    return error <= abs(float(value)) * (0.00501 if unit else 0.000501) + 1e-15


def compare_figure(name: str, hovers: list[str]) -> Iterator[str]:
    """Every mark must be a row of the figure's query, and every row a mark."""
    file, _, which = name.partition("-")
    rows = [row for row in query(file) if row.get("figure", "") == which]
    marks = [
        {key.replace(" ", "_"): text for key, text in (line.split(": ", 1) for line in lines)}
        for lines in (hover.split("\n") for hover in set(hovers))
    ]
    unmarked = set(range(len(rows)))
    for mark in marks:
        found: list[int] = list(range(len(rows)))
        for key, text in mark.items():
            values = {value for value in {rows[row][key] for row in found} if agrees(text, value)}
            found = [row for row in found if rows[row][key] in values]
        unmarked.difference_update(found)
        if not found:
            yield f"{name}: no row for the mark {mark}"
    yield from (f"{name}: no mark for the row {rows[row]}" for row in sorted(unmarked))


def compare_facts(facts: list[list[str]]) -> Iterator[str]:
    queries = ["searches", "claims"] if Path("searches.parquet").exists() else []
    if Path("report/forecasts.parquet").exists():
        queries += ["usefulness", "baselines", "evaluation"]
    values = {row["fact"]: row["value"] for name in queries for row in query(name)}
    for name, text in facts:
        value = values.get(name)
        is_score = value is not None and len(text.partition(".")[2]) == 4 and text[-1].isdigit()
        if not (agrees(text, value) or is_score and abs(float(text) - value) <= 0.0000501):
            yield f"{name}: the page has {text}, and the query {value}"


def try_controls(page: Page, figure: str) -> Iterator[str]:
    with page.expect_download() as download:
        page.locator(f"#{figure} button").dispatch_event("click")
    if ElementTree.parse(download.value.path()).getroot().tag != "{http://www.w3.org/2000/svg}svg":
        yield f"{figure}: the saved file is no SVG"
    if not page.evaluate(TAP, figure):
        yield f"{figure}: a tap does not show a mark's values"


def judge(page: Page) -> dict[str, Any]:
    address = Path("report.html").resolve().as_uri()
    faults: list[str] = []
    page.on("console", lambda message: faults.append(f"console: {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"script: {error}"))
    page.on("request", lambda sent: None if sent.url == address else faults.append(sent.url))
    page.goto(address)
    shown: dict[str, Any] = page.evaluate(READ_PAGE)
    hovers = dict(shown.pop("hovers"))
    faults += [f"cut off: {mark}" for mark in page.evaluate(CUT_OFF)]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("the page is wider than a phone")
    faults += compare_facts(shown["facts"])
    for figure, titles in hovers.items():
        faults += compare_figure(figure, titles)
    for figure in {"automaton", "tree", "best_scores"} & hovers.keys():
        faults += try_controls(page, figure)
    return shown | {"figures": list(hovers), "facts": dict(shown["facts"]), "faults": faults[:20]}


def main() -> None:
    os.chdir(sys.argv[1])
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=installed, timeout=240_000)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.set_default_timeout(240_000)
        json.dump(judge(page), sys.stdout)


if __name__ == "__main__":
    main()
