"""Looking after notes and memory in the page."""

from browsing import FILLER, NOTES, answer, press, row, shows
from conftest import all_bytes, chat_of, eventually, put
from playwright.sync_api import expect

from vikingfs.agents.hooks import on_hook
from vikingfs.server import Tokens


def edit(page, text):
    press(page, "Edit")
    expect(page.locator("#draft")).to_be_focused()
    page.fill("#draft", text)


def test_a_draft_outlasts_the_server_a_reload_a_move_and_a_conflict(make, root, visit, served):
    make(NOTES | {"work/plan.md": "Ship in May.\r\n"})
    page = visit("uri=viking://work/plan.md")
    edit(page, "Ship in July.\n")
    (other := page.context.new_page()).goto(page.url)
    expect(other.locator("#draft")).to_have_value("Ship in July.\n")
    other.fill("#draft", "Ship in June.\n")
    expect(page.locator("#draft")).to_have_value("Ship in June.\n")
    page.fill("#draft", "Ship in July.\n")
    other.close()
    page.api.process.kill()
    page.api.process.wait()
    expect(page.locator("#status summary")).to_have_text("Offline")
    api = served(port=page.api.url.rpartition(":")[2])
    page.reload()
    shows(page, "#login", "needs a token")
    page.goto(f"{api.url}/#token={api.token}")
    expect(page.locator("#draft")).to_have_value("Ship in July.\n")

    row(page, "home/").click()
    page.locator("#drafts a").click()
    expect(page.locator("#draft")).to_be_visible()
    (root / "work/plan.md").rename(root / "home/moved.md")
    shows(page, "#crumbs", "moved.md")
    put(root, {"home/moved.md": "Ship in August.\r\n"})
    expect(page.locator("#theirs .added")).to_have_text("Ship in August.")
    press(page, "Save")
    shows(page, "#notice", "Not saved yet")
    assert page.input_value("#draft") == "Ship in July.\n" and b"August" in (root / "home/moved.md").read_bytes()
    press(page, "Save mine over it")
    shows(page, "#panel", "July")
    assert (root / "home/moved.md").read_bytes() == b"Ship in July.\r\n" and page.locator("#drafts").is_hidden()

    edit(page, "Ship in July.\n")
    put(root, {"home/moved.md": "Ship in September.\r\n"})
    press(page, "Save mine over it")
    eventually(lambda: (root / "home/moved.md").read_bytes() == b"Ship in July.\r\n")


def test_notes_are_added_renamed_deleted_restored_pinned_and_unpinned(make, root, visit):
    ws = make(NOTES)
    page = visit("uri=viking://work")
    press(page, "Edit abstract")
    press(page, "Save")
    shows(page, "#remarks", "abstract is pinned")
    assert ws.stat("work").pinned == ["abstract"]
    press(page, "Unpin abstract")
    expect(page.locator(".remark")).to_have_count(0)
    assert ws.stat("work").pinned == []

    press(page, "New note")
    answer(page, "work/plan")
    shows(page, "dialog", "there already")
    answer(page, "work/ideas/Tea with Dr.Li")
    expect(page.locator("#draft")).to_be_focused()
    page.keyboard.type("Oolong.")
    page.keyboard.press("Control+s")
    shows(page, "#panel", "Oolong.")
    assert ws.read("work/ideas/Tea with Dr.Li.md").strip() == "Oolong."

    row(page, "home/").click()
    row(page, "soup.md").click()
    shows(page, "#panel", "Simmer")
    edit(page, "Boil the peas.\n")
    press(page, "Save")
    press(page, "Rename")
    answer(page, "home/C# peas")
    shows(page, "dialog", "Other notes link to it")
    answer(page, "home/peas")
    shows(page, "#notice", "Links were updated in 1 note.")
    assert "[[peas]]" in ws.read("home/boiler.md")
    page.locator("#crumbs a", has_text="home").click()
    shows(page, "#actions", "Edit abstract")
    page.get_by_role("tab", name="History").click()
    page.locator("summary", has_text="home/peas.md").click()
    expect(page.locator("#panel :is(.removed, .added)")).to_have_text(["-Simmer the lentils.", "+Boil the peas."])
    press(page, "Restore this version")
    shows(page, "#notice", "Restored home/peas.md")
    assert ws.read("home/peas.md") == "Simmer the lentils.\n"

    row(page, "peas.md").click()
    shows(page, "#panel .markdown", "Simmer")
    press(page, "Delete")
    press(page.locator("dialog"), "Delete")
    expect(row(page, "peas.md")).to_have_count(0)
    assert not (root / "home/peas.md").exists()
    press(page, "Undo")
    shows(page, "#crumbs", "peas.md")  # its directory's overview has its words too
    shows(page, "#panel .markdown", "Simmer")
    for move, now in (
        (lambda: (root / "home").rename(root / "house"), "house"),
        (lambda: ws.mv("house/peas.md", "work"), "work"),
    ):
        move()
        expect(page.locator("#crumbs a")).to_have_text(["viking://", now, "peas.md"])


def test_beliefs_are_shown_with_their_reasons_and_can_be_changed(make, root, visit):
    ws = make({"user/USER.md": "# User\n\n- Drinks oolong.\n"})
    said = chat_of("Hello.", "Hi, **you**.", "I am allergic to walnuts. Never deploy on a Friday.", "Noted.")
    said.append({"role": "tool", "name": "shell", "content": "Exit 0"})
    ws.session.add("s", said, project="shop", title="Deploying")
    ws.session.commit("s")
    ws.peer.add("ann", name="Ann Berg")
    ws.peer.card("ann", ["Keeps bees.", "Lives next door."])
    ws.fact.add("ann", "Keeps bees.", date="2026-03-01")
    page = visit("view=memory")

    def belief(words):
        return page.locator(".belief", has=page.locator(".words", has_text=words))

    expect(page.locator(".group h3")).to_contain_text(["Rules", "You", "Ann Berg"])
    expect(belief("Keeps bees.")).to_contain_text("Mar 1, 2026")
    page.select_option("#project", "shop")
    start = {"hook_event_name": "SessionStart", "session_id": "new", "cwd": "/code/shop"}
    expect(page.locator("#start")).to_have_text(told := on_hook(ws, start))
    assert "Friday" in told
    belief("walnuts").get_by_role("link", name="the message").click()
    expect(page.locator("article.prompt.hit")).to_contain_text("allergic to walnuts")
    expect(page.locator("article.reply strong")).to_have_text("you")
    expect(page.locator("#panel summary")).to_have_text("tool shell")
    assert "<!--" not in page.inner_text("#panel")
    page.go_back()

    for words, now in ("Keeps bees.", "Keeps hens."), ("next door", "Lives in Oslo."), ("oolong", "Drinks mate."):
        press(belief(words), "Correct")
        answer(page, now)
        expect(belief(now)).to_be_visible()
        expect(page.locator("dialog")).to_be_hidden()
    belief("Keeps hens.").locator("summary").click()
    expect(belief("Keeps hens.").locator("del")).to_have_text("Keeps bees.")
    assert ws.peer.show("ann").card == ["Keeps hens.", "Lives in Oslo."] and "mate" in ws.read("user/USER.md")
    press(belief("Keeps hens."), "Correct")
    answer(page, "Keeps Hens!")
    eventually(lambda: page.wait_for_timeout(20) or [fact.text for fact in ws.fact.list("ann")] == ["Keeps Hens!"])
    expect(page.locator("dialog")).to_be_hidden()
    for words, action in ("Keeps Hens!", "Retract"), ("Oslo", "Remove"):
        press(belief(words), action)
        shows(page, "#notice", action)
        ws.append("peers/ann/card.md", f"- Added after {action}.")
        press(page, "Undo")
        shows(page, "#notice", "It is b")
    assert ws.peer.show("ann").card == ["Added after Retract.", "Keeps Hens!", "Added after Remove.", "Lives in Oslo."]
    press(belief("Friday"), "Retract")
    shows(page, "details.group", "Friday")
    assert ws.fact.list(rules=True) == []
    press(page, "Undo")
    eventually(lambda: page.wait_for_timeout(20) or ws.fact.list(rules=True))

    press(belief("walnuts"), "Forget")
    press(page, "Preview")
    shows(page, "#preview", "conversation: sessions/")
    ws.write("diet.md", "So I am allergic to walnuts too.")
    press(page, "Erase for good")
    shows(page, "dialog", "look at it again")
    assert "walnuts" in ws.read("diet.md")
    press(page, "Preview")
    press(page, "Erase for good")
    expect(belief("walnuts")).to_have_count(0)
    assert b"walnuts" not in all_bytes(root / "sessions") + all_bytes(root / "peers")
    other = page.api.with_token(Tokens(ws).add("all").secret)
    assert other.post("/page/forget", json={"text": "Keeps hens"}).status_code == 403

    page.get_by_role("link", name="Conversations").click()
    page.get_by_role("button", name="Deploying").click()
    expect(page.locator("article")).to_have_count(4)


def test_a_fact_and_its_card_agree_whichever_is_corrected(make, root, visit):
    ws = make()
    ws.peer.add("ann")
    ws.peer.card("ann", ["Keeps bees.", "Drives a bus."])
    bees, bus = (ws.fact.add("ann", text).uri for text in ("Keeps bees.", "Drives a bus."))
    page = visit(f"uri={bees}")

    def both_say(*lines):
        eventually(
            lambda: (
                page.wait_for_timeout(20)
                or ws.read("peers/ann/card.md").partition("\n\n")[2] == "".join(f"- {x}\n" for x in lines)
            )
        )
        eventually(lambda: sorted(fact.text for fact in ws.fact.list("ann")) == sorted(lines))

    edit(page, ws.read(bees).replace("Keeps bees.", "Has two goats."))
    press(page, "Save")
    both_say("Has two goats.", "Drives a bus.")
    page.goto(f"{page.api.url}/#uri=viking://peers/ann/card.md")
    shows(page, "#panel", "Drives a bus.")
    edit(page, ws.read("peers/ann/card.md").replace("Drives a bus.", "Teaches Latin."))
    press(page, "Save")
    both_say("Has two goats.", "Teaches Latin.")
    assert ws.fact.show(bus).status == "superseded"

    put(root, {bees.removeprefix("viking://"): ws.read(bees).replace("two goats", "three goats")})
    shows(page, "#panel", "three goats")
    press(page, "Update the file")
    both_say("Has three goats.", "Teaches Latin.")


def test_quick_ticks_and_keys_are_all_kept_and_editing_begins_where_one_read(make, visit):
    ws = make({"todo.md": "- [ ] Task\n" * 5 + f"\n{FILLER}"})
    page = visit("uri=viking://todo.md")
    expect(page.get_by_role("checkbox")).to_have_count(5)
    page.evaluate("document.querySelectorAll('#panel input').forEach((box) => box.click())")
    eventually(lambda: page.wait_for_timeout(20) or ws.read("todo.md").count("[x]") == 5)
    expect(page.get_by_role("tab", name="History")).to_contain_text("5")
    page.locator("#panel p", has_text="paragraph 30 ").evaluate("(paragraph) => paragraph.scrollIntoView()")
    page.focus("#panel")
    page.keyboard.type("e" + "not lost: ")
    assert "\nnot lost: Filler paragraph 3" in page.input_value("#draft")
    assert page.evaluate("document.getElementById('draft').scrollTop") > 1000


def test_a_save_waits_for_a_slow_one_before_it(make, root, visit):
    make(NOTES)
    page, held = visit("uri=viking://home/soup.md"), []
    page.route("**/page/save", lambda route: held.append(route), times=1)
    edit(page, "Boil the peas.\n")
    press(page, "Save")
    eventually(lambda: page.wait_for_timeout(20) or held)
    page.goto(f"{page.api.url}/#uri=viking://work/plan.md")
    shows(page, "#panel", "Ship in May.")
    edit(page, "Ship in June.\n")
    press(page, "Save")
    held[0].continue_()
    expect(page.locator("#editor")).to_be_hidden()
    assert [(root / path).read_text() for path in ("home/soup.md", "work/plan.md")] == [
        "Boil the peas.\n",
        "Ship in June.\n",
    ]
