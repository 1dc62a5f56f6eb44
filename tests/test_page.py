"""Reading and searching in the page, and finding one's way."""

import base64
import re

from browsing import FILLER, NARROW, NOTES, press, row, shows
from conftest import eventually, put
from playwright.sync_api import expect

from vikingfs.server import Tokens

DOT = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
RICH = """\
---
cook: "[[ann|Ann]]"
tags: [food, winter]
---
# Menu

| Dish | Price |
|:--|--:|
| [[long#Stew\\|Stew]] | 12 |

- [ ] Buy leeks
- [x] Buy salt

![[dot.png|30]] ![a dot](../pictures/dot.png) See [the tip](long.md#^tip), [[#Menu|the top]] and [[nowhere]]. %%secret%%
"""


def test_a_search_shows_its_walk_its_lines_and_the_latest_answer(make, root, visit):
    ws = make(NOTES | {f"home/h{n}.md": "Some heating" + " more" * n for n in range(30)})
    page = visit()
    expect(row(page, "work/")).to_contain_text("Ship in May.")
    expect(page.locator("#status summary")).to_have_text("In sync")
    assert "token" not in page.url
    page.keyboard.press("/")
    page.keyboard.type("heating serviced\n")
    expect(row(page, "boiler.md")).to_contain_text("opened")
    expect(page.locator(".row.passed").first).to_contain_text("passed")
    expect(page.locator("p.hit", has_text="October")).to_be_in_viewport()
    expect(page.locator(".result").first).to_contain_text("lines 119–123 ·")
    page.focus("#panel")
    page.keyboard.press("s")
    expect(page.locator('.line.hit[data-line="123"]')).to_be_in_viewport()

    put(root, {"home/boiler.md": "New.\n\n" + NOTES["home/boiler.md"]})
    expect(page.locator('.line.hit[data-line="125"]')).to_contain_text("October")
    page.reload()
    expect(page.locator(".line.hit").last).to_contain_text("October")
    put(root, {"home/boiler.md": f"Gone.\n\n{FILLER}Other words.\n\nAnd more.\n"})
    shows(page, "#panel", "Gone.")
    assert page.locator(".hit").count() == 0

    put(root, NOTES)
    shows(page, "#recalled", "October")
    held = []
    page.route("**/recall?*budget=400*", lambda route: held.append(route))
    page.fill("#budget", "400")
    eventually(lambda: page.wait_for_timeout(20) or held)
    page.fill("#budget", "40")
    expect(page.locator("#recalled")).to_have_text(text := ws.recall("heating serviced", budget=40).text)
    with page.expect_response("**/recall?*budget=400*"):
        held[0].continue_()
    page.wait_for_timeout(100)
    assert page.text_content("#recalled") == text != ws.recall("heating serviced", budget=400).text

    page.route(re.compile("/(find|recall)"), lambda route: route.fulfill(status=502, json={"error": "No model."}))
    page.fill("#query", "lentils")
    page.keyboard.press("Enter")
    shows(page, "#found", "The search failed: No model.")
    shows(page, "#recalled", "No model.")
    assert page.locator(".result, .row.opened").count() == 0


def test_markdown_is_rendered_and_its_links_lead_to_headings_and_blocks(make, root, visit):
    long = f"{FILLER}## Stew\n\nSlowly.\n\n## More\n\n{FILLER}- Add salt late. ^tip\n- Other.\n"
    make(
        {
            "food/menu.md": RICH.replace("\n", "\r\n"),
            "food/long.md": long,
            "ann.md": "Ann cooks.",
            "pictures/dot.png": DOT,
        }
    )
    page = visit("uri=viking://food/menu.md")
    expect(page.locator(".properties tr")).to_have_text(["cookAnn", "tagsfoodwinter"])
    expect(page.locator("td.right")).to_have_text("12")
    expect(page.locator(".broken")).to_have_text("nowhere")
    page.wait_for_function(
        "() => [...document.querySelectorAll('#panel img')].filter((each) => each.naturalWidth).length == 2"
    )
    assert "secret" not in page.inner_text("#panel")
    page.get_by_role("checkbox").first.check()
    eventually(lambda: b"- [x] Buy leeks\r\n- [x] Buy salt" in (root / "food/menu.md").read_bytes())
    for name, marked in ("Stew", ["Stew", "Slowly."]), ("the tip", ["Add salt late."]):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator(".hit")).to_have_text(marked)
        expect(page.locator(".hit").first).to_be_in_viewport()
        page.go_back()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Ann", exact=True).click(modifiers=["Control"])
    shows(opened.value, "#panel", "Ann cooks.")


def test_a_note_s_text_runs_nothing_and_fetches_nothing(make, visit):
    attack = '<script>window.hit=1</script><img src="/x" onerror="window.hit=1"> otter'
    links = (
        "[a](javascript:window.hit=1) ![b](http://127.0.0.1:9/b.png) ![c](//127.0.0.1:9/c.png) ![d](data:image/png,x)"
    )
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="window.hit=1" width="9" height="9"><image href="http://127.0.0.1:9/e"/></svg>'
    note = f"---\nx: '{attack}'\n---\n# {attack}\n\nNever run `<script>window.hit=1</script>` here.\n\n{attack}\n\n{links} [[<b>gone]] ![[e.svg]] ![[.hidden/dot.png]]\n"
    make(
        {
            "<img src=x onerror=window.hit=1>.md": note,
            "e.svg": svg,
            ".hidden/dot.png": DOT,
            "deep.md": ">" * 9000 + " Deep.",
        }
    )
    page = visit()
    page.fill("#query", "otter")
    page.keyboard.press("Enter")
    shows(page, "#recalled", attack)
    expect(page.locator("#panel img")).to_have_attribute("src", re.compile("^data:image/svg"))
    for name in "Full text", "Abstract", "Overview", "Links":
        page.get_by_role("tab", name=name).click()
        expect(page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")
        shows(page, "#panel", "<b>gone" if name == "Links" else "window.hit=1")
        foreign = "script, b, img[src]:not([src^='data:']), a:not([href^='#'], [href^='http://'])"
        assert page.locator(f"main :is({foreign})").count() == 0
    assert page.evaluate("window.hit") is None
    assert page.api.get("/page/image", params={"uri": "viking://.hidden/dot.png"}).status_code == 403
    assert page.api.get("/page/read", params={"uri": "viking://deep.md"}).json()["body"] is None


def test_the_tree_takes_a_question_and_long_lists_are_not_cut(make, visit):
    hub = "".join(f"[[gone{n}]]\n\n" for n in range(230))
    ws = make(NOTES | {f"big/{n:04}.md": f"Crate{n} is here." for n in range(450)} | {"hub.md": hub})
    page = visit("uri=viking://hub.md&tab=links")
    press(page, "Show more (30 left)")
    shows(page, "#panel", "gone229")
    row(page, "big/").click()
    page.get_by_text("250 more").click()
    expect(row(page, "0399.md")).to_be_visible()
    page.fill("#about", "crate421")
    page.keyboard.press("Enter")
    best = [entry.name + "/" * entry.is_dir for uri in ("", "big") for entry in ws.ls(uri, about="crate421")[:1]]
    for place, name in enumerate(best, 1):
        expect(page.locator(".row .name").nth(place)).to_have_text(name)
    assert best == ["big/", "0421.md"]
    page.get_by_text("with little or nothing on it").last.click()
    expect(row(page, "work/")).to_be_visible()
    page.fill("#about", "")
    expect(page.locator(".row .name").nth(2)).to_have_text("0000.md")


def test_the_keyboard_a_narrow_window_a_reload_and_back_keep_the_place(make, visit):
    make(NOTES)
    page = visit(**NARROW, color_scheme="dark")
    expect(row(page, "work/")).to_be_visible()
    page.keyboard.press("t")
    expect(page.locator("#tree")).to_be_focused()
    for key, name in ("ArrowDown", "home/"), ("ArrowRight", "home/"), ("ArrowDown", "boiler.md"):
        page.keyboard.press(key)
        expect(page.locator(".cursor .name")).to_have_text(name)
        expect(row(page, "boiler.md")).to_have_count(int((key, name) != ("ArrowDown", "home/")))
    page.keyboard.press("Enter")
    expect(page.locator("#panel")).to_be_focused()
    expect(page.locator("#tree")).to_be_hidden()
    page.keyboard.press("Tab")
    expect(last := page.locator("#panel p").last).to_be_in_viewport()
    page.keyboard.press("t")
    expect(page.locator("#tree")).to_be_focused()
    page.keyboard.press("r")
    expect(page.locator("#panel")).to_be_focused()
    expect(last).to_be_in_viewport()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    shows(page, "#panel", "Simmer")
    expect(page.locator("#panel")).to_be_focused()
    for move in page.go_back, page.reload:
        move()
        expect(page.get_by_text("serviced in October").last).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(25, 27, 26)"
    page.go_back()
    expect(row(page, "soup.md")).to_be_visible()
    page.go_back()
    assert page.url == "about:blank"


def test_a_token_is_asked_for_and_its_limits_and_its_end_are_shown(make, visit):
    tokens = Tokens(make(NOTES | {"work/plan.md": "Ship in May. [[soup]] [[nowhere]]"}))
    page = visit("uri=viking://work/plan.md", token="wrong")
    page.fill("#token", f"{page.api.url}/#token={(secret := tokens.add('t', read_only=True, under='work').secret)}")
    page.keyboard.press("Enter")
    shows(page, "#panel", "Ship in May.")
    expect(page.locator("#limits")).to_have_text("Read-only · Only work/")
    expect(page.locator(".broken")).to_have_text(["soup", "nowhere"])
    assert page.locator(
        ".writes:visible, #notice:visible, #views:visible"
    ).count() == 0 and "home" not in page.inner_text("#notes")
    limited = page.api.with_token(secret)
    for route in "stat", "read", "overview", "history", "whereabouts", "start":
        assert limited.get(f"/page/{route}", params={"uri": "viking://home/soup.md"}).status_code == 403
    assert limited.post("/page/card", json={"peer": "ann", "new": "x"}).status_code == 403
    assert limited.post("/page/save", json={"uri": "work/new.md", "text": "x", "hash": None}).status_code == 403
    tokens.revoke("t")
    expect(page.locator("#status summary")).to_have_text("Signed out")
    shows(page, "#login", "no longer valid")
