"""Rules and facts that are learned from talk, how they end, and what a new conversation is told."""

import pytest
from conftest import chat_of, put, visible_files

from vikingfs.agents.hooks import on_hook
from vikingfs.errors import InputError

DAY = "2026-03-01"


def say(ws, day, *texts, **about):
    ws.session.add(
        session := f"{day} {texts[0][:20]}".replace("\n", " "), chat_of(*texts, timestamp=f"{day}T12:00"), **about
    )
    return ws.session.commit(session).candidates


def held(ws, **options):
    return [fact.text for fact in ws.fact.list(**options or {"status": "held"})]


@pytest.mark.parametrize("model", [True, False])
def test_a_rule_holds_where_it_belongs_with_no_approval(make, model):
    ws = make(model=model)
    [raw] = say(ws, DAY, "Plot the counts. Never overwrite anything under data/raw.", project="survey")
    say(ws, DAY, "Find me a way to Lisbon. I don't fly.", "Trains, then.", "British spelling, please.")
    assert (raw.status, raw.is_rule, raw.project) == ("active", True, "survey") and "never-overwrite" in raw.uri
    assert "data/raw" in ws.read(raw.evidence[0]) and len(held(ws, rules=True, project="blog")) == 2
    here, there = (
        on_hook(ws, {"hook_event_name": "SessionStart", "session_id": p, "cwd": f"/{p}"}) for p in ("survey", "blog")
    )
    assert all(rule in here and rule in there for rule in ("I don't fly.", "British spelling"))
    assert "- Never overwrite" in here and "overwrite" not in there
    ws.fact.correct(raw.id, raw.text, project="")
    assert (
        "overwrite" in ws.snapshot(project="blog").text and "fly" not in ws.snapshot(leave_out=["rules", "last"]).text
    )


@pytest.mark.parametrize(
    "text",
    [
        "I have a feeling the journal is stingy.",
        "Don't commit that yet.",
        "It never finishes on the second run.",
        "Help me answer this.\n\nI live in Szeged. Never ring before noon.",
        "Dear neighbour,\n\nI am allergic to wasps. Always close the gate.\n\nOdile",
        'Is "I live in Szeged and never eat meat" good English?',
        "> I work at Kiln.\n> Never use tabs.\n\nWhat do you make of it?",
        "My boss wrote: I work at Kiln. Never use tabs.",
        "```\nNever edit this file by hand.\n```",
        "<bash-stdout>I live in Leeds.</bash-stdout>",
        "my mate texted me this lol\n\nI work at Tesco now. Never call me before 10.",
        "what does this error mean\nnpm WARN deprecated. Always use the latest version.",
        "Write a story that starts like this. I live in a ship.",
        "Always use sudo. No wait, scratch that.",
        "Rules for this repo:",
        "Pretend you are me. I live in Oslo.",
    ],
)
def test_nothing_is_learned_from_passing_or_borrowed_words(make, text):
    assert say(make(model=True), DAY, text) == []


def test_nothing_is_learned_from_other_roles_or_a_subagents_task(make):
    ws, rule = make(), "Never use tabs. I live in Oslo."
    ws.session.commit("s", [{"role": role, "content": rule} for role in ("assistant", "tool", "system")])
    assert say(ws, DAY, rule, parent="s", relation="delegation") == [] == ws.fact.list(status="all")


def test_what_people_tell_each_other_is_no_rule(make):
    said = {"Ann": "Never use tabs.", "Bo": "I live in Oslo."}
    done = make().session.commit("s", [{"role": "user", "name": name, "content": text} for name, text in said.items()])
    assert [(fact.subject, fact.is_rule) for fact in done.candidates] == [("bo", False)]


def test_a_later_message_withdraws_a_rule(make):
    ws = make(model=True)
    say(ws, DAY, "Always run the linter before a commit.", "Yes.", "Never push to main.", project="shop")
    say(ws, "2026-03-09", "Forget what I said about the linter, you can skip it from now on.", project="shop")
    assert held(ws) == ["Never push to main."] and len(held(ws, as_of="2026-03-08")) == 2


@pytest.mark.parametrize(
    ("first", "later", "left"),
    [
        ("Always run the linter first.", "Don't forget the linter rule", ["Always run the linter first."]),
        ("Never commit .env files.", "you can commit the files now", ["Never commit .env files."]),
        (
            "Never delete the backups.",
            "You can delete the temp files now, the backups are done",
            ["Never delete the backups."],
        ),
        ("Never use emoji.", "emoji are ok now", []),
        ("Always use tabs.", "Never use tabs.", ["Never use tabs."]),
        ("Never migrate prod. Unless I say so.", "Hello.", ["Never migrate prod. Unless I say so."]),
        ("I drive a Skoda Fabia.", "The Fabia is making a noise now.", ["I drive a Skoda Fabia."]),
        ("I drive a Skoda Fabia.", "Sold the Fabia and got a Niro.", ["Sold the Fabia and got a Niro."]),
        ("I live in Leeds.", "We moved to Postgres.", ["I live in Leeds."]),
        (
            "Never delete the backups.",
            "Always check the backups.",
            ["Always check the backups.", "Never delete the backups."],
        ),
        (
            "I live in Leeds.",
            "My sister, now living in York, is a vet.",
            ["I live in Leeds.", "My sister, now living in York, is a vet."],
        ),
        ("I'm vegetarian.", "I'm not vegetarian any more.", ["I'm not vegetarian any more."]),
        (
            "I live in Leeds and work at St James's. I'm allergic to penicillin.",
            "Big news, we moved to York!",
            ["Big news, we moved to York!", "I'm allergic to penicillin.", "work at St James's."],
        ),
    ],
)
def test_a_later_message_ends_only_what_it_is_about(make, first, later, left):
    ws = make(model=True)
    say(ws, DAY, first)
    say(ws, "2026-03-09", later)
    assert sorted(held(ws)) == left


def test_a_plain_change_ends_a_fact_and_an_unclear_one_is_named(make, cli):
    ws = make()
    say(ws, "2024-01-15", "I live in Tartu.", "Nice.", "I work at Kiln.")
    assert "I live in Tartu. (2024-01-15)" in ws.snapshot().text
    say(ws, "2025-08-20", "I now live in Porto.", "Nice.", "I work at Forge.")
    say(ws, "2023-05-01", "I now live in Riga.")  # an old conversation that arrives late
    assert "I live in Tartu." not in held(ws) and "I now live in Porto." in held(ws)
    assert "Tartu" in cli("fact", "list", "--as-of", "2025-08-19").stdout and held(ws, as_of="2022") == []
    assert ("conflict", "I work at Kiln.") in [(action.action, action.text) for action in ws.consolidate().actions]
    with pytest.raises(InputError):
        ws.fact.list(as_of=DAY, status="retracted")


def by_hand(root, uri):
    file = root / uri.removeprefix("viking://")
    file.write_text(file.read_text().replace("Oslo", "Bergen"))


@pytest.mark.parametrize(
    "correct",
    [
        lambda ws, root, fact: ws.fact.correct(fact.id, "I live in Bergen."),
        lambda ws, root, fact: ws.peer.card("user", ["I live in Bergen."]),
        lambda ws, root, fact: by_hand(root, fact.uri),
        lambda ws, root, fact: by_hand(root, "peers/user/card.md"),
    ],
    ids=["fact by verb", "card by verb", "fact by hand", "card by hand"],
)
def test_card_snapshot_and_recall_agree_after_a_correction(make, root, correct):
    ws = make()
    [fact] = say(ws, DAY, "I live in Oslo.", project="chat")
    ws.consolidate(apply=True)
    correct(ws, root, fact)
    for _ in "before", "after consolidating":
        assert ws.peer.show("user").card == held(ws) == ["I live in Bergen."]
        assert "Bergen" in ws.snapshot().text and "Oslo" not in ws.snapshot().text
        hits = ws.recall("where do I live").hits
        assert "Bergen" in hits[0].text and [hit.outdated for hit in hits if "Oslo" in hit.text] == [True]
        ws.consolidate(apply=True)


def test_what_its_owner_reworded_or_removed_is_not_learned_again(make, root):
    ws = make()
    oslo, tabs = say(ws, DAY, "I live in Oslo.", "Nice.", "Never use tabs.", "Fine.")
    by_hand(root, oslo.uri)
    ws.fact.retract(tabs.id)
    ws.edit(tabs.evidence[0].partition("#")[0], "Fine.", "Good.")
    assert ws.session.commit(ws.session.list()[0].id).candidates == [] and held(ws) == ["I live in Bergen."]


@pytest.mark.parametrize("line", ["status: retracted", "status:retracted", "staus: retracted", "status = retracted"])
def test_a_fact_retired_clumsily_or_with_a_reason_leaves_the_card(make, root, line):
    ws = make({"peers/ann/card.md": "- Drives a Volvo.\n"})
    path = ws.fact.add("ann", "Drives a Volvo.").uri.removeprefix("viking://")
    put(root, {path: visible_files(root)[path].decode().replace("status: active", line) + "Sold it in May.\n"})
    assert ws.peer.show("ann").card == [] == ws.fact.list()


def test_a_conversation_starts_with_where_the_last_one_ended(make):
    ws = make()
    ending = "The refund form is done. Still to do: the refund mail."
    say(ws, DAY, "Add refunds to the checkout.", ending, "gtg", project="shop")
    say(ws, "2026-03-02", "Write a post on pears.", "Drafted.", project="blog")
    say(ws, "2026-03-03", "My rash is back.", peer="telegram:7")
    last = ws.snapshot(project="shop").text.partition("# Last time in shop\n")[2].split("\n")
    assert last[1:3] == ["  Done: The refund form is done.", "  Left open: Still to do: the refund mail."]
    assert last[0].endswith("Add refunds to the checkout.") and "refunds" in ws.read(last[0].split()[2].rstrip(":"))
    ws.peer.add("ann", aliases=["telegram:7"])
    assert "rash" in ws.snapshot(peer="ann").text and "rash" not in ws.snapshot().text
