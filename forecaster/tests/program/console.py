"""Walks through the console in Chromium, and prints what each view shows, as JSON.

Usage: console.py URL [PICTURE]
"""

import json
import shutil
import sys

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    installed = shutil.which("chromium") or shutil.which("chromium-browser")
    browser = playwright.chromium.launch(executable_path=installed, timeout=240_000)
    page = browser.new_page(viewport={"width": 1240, "height": 860})
    page.set_default_timeout(120_000)
    address, faults, shown = sys.argv[1], [], {}
    page.on("console", lambda message: faults.append(f"console: {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"script: {error}"))
    page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))

    def look(view, sign):
        page.locator("main").get_by_text(sign).first.wait_for()
        shown[view] = page.locator("main").inner_text()
        faults.extend(f"{view}: markup" for _ in page.locator("img, #injected").all())

    page.goto(address)
    look("model", "Most likely to match")
    shown["map"] = page.locator("#map").inner_text()
    shown["wires"] = page.locator("#wires path").count()
    if sys.argv[2:]:
        page.screenshot(path=sys.argv[2])
    page.locator("main td a").first.click()
    look("key", "Latest events")
    for view, node, sign in [
        ("kpi", "#kpi0", "Latest period"),
        ("rule", "#rule0", "Latest notices"),
        ("input", "#input0", "Events a second"),
    ]:
        page.locator(node).click()
        look(view, sign)
    page.set_viewport_size({"width": 360, "height": 740})
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("the page is wider than a phone")
    json.dump(shown | {"faults": faults}, sys.stdout)
