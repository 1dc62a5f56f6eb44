"""What changed, what was said on a day, and when to say nothing."""

import json
import sys
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path
from statistics import fmean

import pytest
from conftest import chat_of, found

from vikingfs.agents import Tools
from vikingfs.agents.hooks import on_hook
from vikingfs.errors import InputError, NotFoundError
from vikingfs.notes.periods import periods_in

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import month

SATURDAY = date(2026, 3, 14)


def say(ws, days_ago, *texts, project=""):
    session, at = f"{project} {days_ago}", f"{date.today() - timedelta(days_ago)}T12:00:00"
    ws.session.add(session, chat_of(*texts, timestamp=at), project=project)
    return ws.session.commit(session)


def told(ws, prompt, cwd=""):
    return on_hook(ws, {"hook_event_name": "UserPromptSubmit", "session_id": prompt, "prompt": prompt, "cwd": cwd})


def test_a_whole_month_keeps_its_floor(make, tmp_path):
    ws, lived, rows = make(model=True), json.loads((month.MONTHS / "tern.json").read_text("utf-8")), defaultdict(list)
    month.live(ws, lived, tmp_path)
    for row, passed, _, _ in month.ask(ws, lived, tmp_path):
        rows[row].append(passed)
    assert len(rows) == 10 and {row: fmean(each) for row, each in rows.items() if fmean(each) < 0.7} == {}


def test_a_later_change_comes_first_though_it_lacks_the_questions_words(make):
    ws = make(model=True)
    say(ws, 30, "Mum takes amlodipine for her blood pressure.", "Noted.")
    say(ws, 20, "The bicycle needs a new chain.", "Measure it first.")
    say(ws, 10, "The doctor has put her on losartan instead.", "I see.")
    recalled = ws.recall("what does Mum take for her blood pressure")
    assert [("losartan" in hit.text, hit.outdated) for hit in recalled.hits] == [(True, False), (False, True)]
    assert recalled.text.count("may be outdated") == 1 and "bicycle" not in recalled.text
    assert "losartan" in ws.ask("what does Mum take for her blood pressure?").text
    until = date.today() - timedelta(15)
    assert "losartan" not in ws.recall("what does Mum take for her blood pressure", until=until).text


def test_a_header_is_short_names_the_project_and_can_be_read(make):
    ws, arguments = make(), json.dumps({"command": "make deploy"})
    call = {"id": "c", "type": "function", "function": {"name": "Bash", "arguments": arguments}}
    messages = [
        {"role": "user", "content": "Ship it."},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "error: the keystore is locked\n"},
        {"role": "assistant", "content": "Running unseal cured it."},
    ]
    ws.session.add("4f9c2a9e-7b1d-4c55-9a33-0d8f6e21b7aa", messages, project="shop")
    header, body = ws.recall("keystore locked error").text.split("\n", 1)
    uri = header[1:].split()[0]
    assert header == f"[{uri} {date.today()}, shop]" and len(uri) < 25
    assert "$ make deploy\nerror: the keystore" in body and "unseal" in body and "**assistant:**\n" not in body
    assert "&#" not in body
    assert "Ship it." in ws.read(uri) and ws.read(f"{uri}#m1").strip() == "**user:** Ship it."
    assert "Ship it." in Tools(ws).call("read", {"uri": uri}).text and ws.stat(uri).uri.endswith(".md")
    with pytest.raises(NotFoundError):
        ws.rm(uri)


def test_of_a_long_answer_only_the_lines_that_matter_come(make):
    ws, filler = make(), " ".join(f"Step {n} is to stir the pot slowly and wait for a while." for n in range(14))
    say(ws, 3, "How do I make jam?", f"{filler} Pectin sets at 105 degrees. {filler}")
    text = ws.recall("when does pectin set").text
    assert "105 degrees" in text and len(text) < len(filler)


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("yesterday", -1, -1),
        ("the day before yesterday", -2, -2),
        ("three days ago", -3, -3),
        ("last week", -12, -6),
        ("what did I do on Tuesday", -4, -4),
        ("last Saturday", -7, -7),
        ("next Monday", 2, 2),
        ("in the past 10 days", -10, 0),
        ("last month", -41, -14),
    ],
)
def test_a_phrase_counts_from_its_day(phrase, first, last):
    [period] = periods_in(phrase, SATURDAY)
    assert ((period.first - SATURDAY).days, (period.last - SATURDAY).days) == (first, last)


def test_a_question_about_a_day_gets_that_day(make):
    ws = make()
    assert list(periods_in("the bins go out on Tuesday", SATURDAY)) == []
    say(ws, 9, "Yesterday I painted the porch.")
    say(ws, 3, "Rename the invoice table.", project="shop")
    say(ws, 3, "Prune the pear tree.", project="garden")
    say(ws, 1, "Yesterday I swam at the quarry.")
    assert [hit.project for hit in ws.recall("what did we do three days ago", project="shop").hits] == ["shop"]
    assert len(ws.recall("what did we do three days ago").hits) == 2
    assert "quarry" in ws.recall("what happened two days ago").text and "porch" not in ws.recall("yesterday").text
    assert ws.recall("what did I do five days ago").refused
    assert len(found(ws, "yesterday", since="7d")) == len(found(ws, "yesterday", since="yesterday")) == 1
    with pytest.raises(InputError, match="7d"):
        ws.find("swam", since="lately")


def test_sessions_and_recap_filter_by_project_and_day(make, cli):
    ws = make()
    say(ws, 20, *(f"Rename invoice column {n}." for n in range(12)), project="shop")
    say(ws, 2, "Morning! The checkout page loses the basket.", "The checkout cookie expired.", project="shop")
    say(ws, 1, "Prune the pear tree.", project="garden")
    [session] = ws.session.list(project="Shop", since="7d")
    assert session.topic == "The checkout page loses the basket."
    assert "shop" in (line := cli("session", "list", "--until", "2d").stdout.split("\n")[0]) and session.topic in line
    assert [ws.recap(**only).messages for only in ({}, {"project": "shop"}, {"since": "3d"})] == [15, 14, 3]
    assert "garden] user: Prune" in cli("recap", "--project", "garden").stdout


def test_only_a_prompt_with_a_subject_is_told_anything(make):
    ws = make({"bike.md": "The rear tyre takes four bar.", "walk.md": "At the stile, continue."}, model=True)
    say(ws, 5, "ok go on", "Going on.", "run the tests again", "They pass.", "My cat is called Miso.")
    assert [prompt for prompt in ("ok go on", "continue", "run the tests again", "…") if told(ws, prompt)] == []
    assert "four bar" in told(ws, "tyre") and "Miso" in told(ws, "Do you remember what my cat's called?")


def test_personal_chat_enters_a_project_only_when_it_is_asked_about(make):
    ws = make(model=True)
    say(ws, 5, "The deploy script restarts the queue workers.", project="shop")
    say(ws, 4, "The queue at the dentist was endless. My dentist is Dr Okoro.")
    assert "dentist" not in told(ws, "how does the deploy restart the queue workers", "/code/shop")
    assert "Okoro" in told(ws, "who is my dentist", "/code/shop")


def test_ask_knows_only_what_a_passage_answers(make):
    ws = make({"boiler.md": "# Boiler\n\nHalvard services the boiler each October."}, model=True)
    say(ws, 2, "What is the wifi password?")
    say(ws, 1, "I'm allergic to penicillin. My daughter Ola is 7.")
    assert not ws.ask("what is Ola allergic to?").known and ws.ask("what am I allergic to?").known
    questions = "who services the boiler?", "how much does the boiler service cost?", "what is the wifi password?"
    assert [ws.ask(question).known for question in questions] == [True, False, False]
