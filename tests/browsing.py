"""What the tests of the page share."""

from playwright.sync_api import expect

NARROW = {"viewport": {"width": 380, "height": 700}}
FILLER = "".join(f"Filler paragraph {n} about nothing much. {'Words. ' * 40}\n\n" for n in range(60))
NOTES = {
    "home/boiler.md": f"# Boiler\n\n{FILLER}The heating is serviced in October. [[soup]]\n",
    "home/soup.md": "Simmer the lentils.\n",
    "work/plan.md": "Ship in May.\n",
}
expect.set_options(timeout=20_000)


def row(page, name):
    return page.locator(".row", has=page.locator(f'.name:text-is("{name}")'))


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def shows(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text)


def answer(page, text):
    """In the open dialog."""
    page.fill("dialog textarea", text)
    page.keyboard.press("Enter")
