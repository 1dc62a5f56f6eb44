import shutil

import pytest
from conftest import eventually, needs, put
from playwright.sync_api import Error, expect, sync_playwright

from vikingfs.server import Tokens

NOTES = {
    "home/boiler.md": "# Boiler\n\n"
    + "".join(f"Filler paragraph {n} about nothing much. {'Words. ' * 40}\n\n" for n in range(60))
    + "The heating is serviced in October. [[soup]]\n",
    "home/soup.md": "Simmer the lentils.\n",
    "work/plan.md": "Ship in May.\n",
}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        try:  # with no program, Playwright looks for a browser that it has installed
            launched = playwright.chromium.launch(
                executable_path=program, args=["--disable-background-networking", "--disable-component-update"]
            )
        except Error:
            needs(program or "chromium")
            raise
        yield launched


@pytest.fixture
def visit(browser, served):
    """Opens the page, and fails the test if it throws or asks anything of another server."""
    faults, contexts = [], []

    def open_page(token=None, **options):
        api = served()
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(api.url) or faults.append(request.url))
        page.goto(f"{api.url}/#token={api.token if token is None else token}")
        page.token = api.token
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def row(page, name):
    return page.locator(".row", has=page.locator(f'.name:text-is("{name}")'))


def test_a_search_by_keyboard_shows_its_walk_its_lines_and_what_recall_gives(make, visit):
    ws = make(NOTES | {f"home/h{n}.md": "Some heating" + " more" * n for n in range(30)})
    page = visit()
    expect(row(page, "work/")).to_contain_text("Ship in May.")
    expect(page.locator("#status summary")).to_have_text("In sync")
    assert "token" not in page.url
    page.keyboard.press("/")
    page.keyboard.type("heating serviced\n")
    expect(row(page, "boiler.md")).to_contain_text("opened")
    expect(page.locator(".row.passed").first).to_contain_text("passed")
    expect(page.locator(".line.hit", has_text="October")).to_be_in_viewport()
    page.fill("#budget", "60")
    eventually(lambda: page.text_content("#recalled") == ws.recall("heating serviced", budget=60).text)
    page.click("#clear")
    page.keyboard.press("t")
    for key, name in ("End", "work/"), ("ArrowRight", "work/"), ("ArrowDown", "plan.md"):
        page.keyboard.press(key)
        expect(page.locator(".cursor .name")).to_have_text(name)
        expect(row(page, "plan.md")).to_have_count(int(key != "End"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab", name="Full text")).to_contain_text("4 tokens")
    page.go_back()
    expect(page.get_by_role("tab", name="Links")).to_contain_text("1")
    page.keyboard.press("4")
    page.get_by_role("button", name="home/soup.md").click()
    expect(page.locator("#panel")).to_contain_text("Simmer")


def test_edits_here_and_elsewhere(make, root, visit):
    ws = make(NOTES)
    page = visit()
    row(page, "work/").click()
    expect(page.locator("#crumbs")).to_contain_text("work")
    page.get_by_role("button", name="Edit abstract").click()
    page.fill("#draft", "My own words.")
    page.keyboard.press("Control+s")
    expect(row(page, "work/")).to_contain_text("My own words.")
    assert ws.stat("work").pinned == ["abstract"]

    row(page, "plan.md").click()
    expect(page.locator("#crumbs")).to_contain_text("plan.md")
    put(root, {"work/plan.md": "Ship in June.\r\n", "work/new.md": "New."})
    expect(page.locator("#panel")).to_contain_text("June")
    expect(row(page, "new.md")).to_be_visible()
    page.keyboard.press("e")
    page.fill("#draft", "Ship in July.\n")
    put(root, {"work/plan.md": "Ship in August.\r\n"})
    expect(page.locator("#conflict")).to_be_visible()
    with page.expect_response("**/write"):
        page.get_by_role("button", name="Save", exact=True).click()
    page.once("dialog", lambda dialog: dialog.dismiss())
    row(page, "new.md").click()
    expect(page.locator("#draft")).to_have_value("Ship in July.\n")
    assert "August" in ws.read("work/plan.md")
    page.click("#overwrite")
    page.get_by_role("tab", name="History").click()
    page.locator("#panel summary").first.click()
    expect(page.locator(".removed")).to_have_text("-Ship in August.")
    assert (root / "work/plan.md").read_bytes() == b"Ship in July.\r\n"


def test_a_note_s_text_stays_text(make, visit):
    attack = '<script>window.hit=1</script><img src="/x" onerror="window.hit=1"> [a](javascript:window.hit=1) ![b](http://127.0.0.1:9/b.png) otter'
    quoted = "Never run `<script>window.hit=1</script>` here."  # an abstract keeps a script only as code
    make({"<img src=x onerror=window.hit=1>.md": f"# {attack}\n\n{quoted}\n\n{attack} [[<b>gone]]\n"})
    page = visit()
    page.fill("#query", "otter")
    page.keyboard.press("Enter")
    expect(page.locator("#recalled")).to_contain_text(attack)
    for name in "Abstract", "Overview", "Full text", "Links":
        page.get_by_role("tab", name=name).click()
        expect(page.locator("#panel")).to_contain_text("<b>gone" if name == "Links" else "window.hit=1")
        assert page.locator("main :is(a, img, script, b)").count() == 0
    assert page.evaluate("window.hit") is None


def test_a_large_directory_in_a_narrow_dark_window(make, visit):
    make({f"big/{n:04}.md": f"Crate{n} is here." for n in range(2000)})
    page = visit(viewport={"width": 380, "height": 700}, color_scheme="dark")
    row(page, "big/").click()
    page.get_by_text("1800 more").click()
    expect(page.locator(".row")).to_have_count(403)
    row(page, "0300.md").click()
    expect(page.get_by_text("Crate300 is here.", exact=True).last).to_be_in_viewport()
    expect(page.locator("#tree")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(25, 27, 26)"


def test_a_token_is_asked_for_and_its_limits_are_shown(make, visit):
    secret = Tokens(make(NOTES)).add("t", read_only=True, under="work").secret
    page = visit("wrong")
    page.fill("#token", secret)
    page.keyboard.press("Enter")
    row(page, "plan.md").click()
    expect(page.locator("#panel")).to_contain_text("Ship in May.")
    assert (
        page.locator("#edit").is_hidden()
        and page.locator("#trouble").is_hidden()
        and "home" not in page.inner_text("main")
    )
