"""Runs in Hermes's own environment, and fills $HERMES_HOME with Hermes's and hermes-local-memory's own writers."""

import os

from agent.context_compressor import SUMMARY_PREFIX
from hermes_local_memory.store import LocalMemoryStore
from hermes_state import SessionDB
from tools.memory_tool import MemoryStore
from tools.skill_manager_tool import skill_manage

memory = MemoryStore()
memory.load_from_disk()
memory.add("memory", "Uses zsh.")
memory.add("memory", "Projects:\n- boat\n- shed")
memory.add("user", "Likes tea.")
skill_manage(
    "create", "descale", "---\nname: descale\ndescription: For a furred kettle.\n---\nUse vinegar.\n", category="home"
)

db = SessionDB()
db.create_session("root", "telegram", user_id="7")
db.set_session_title("root", "Boats")
db.append_message("root", "system", "You are Hermes.")
for number in range(6):
    db.append_message(
        "root", "user", "yes" if number in (2, 3) else f"Question {number}", api_content="injected recall"
    )
    db.append_message("root", "assistant", f"Answer {number}", reasoning=f"Thought {number}")
for number in 6, 7:
    live = [{"role": row["role"], "content": row["content"]} for row in db.get_messages("root")]
    db.archive_and_compact("root", [*live[:3], {"role": "user", "content": f"{SUMMARY_PREFIX} Boats."}, *live[-2:]])
    db.append_message("root", "user", [{"type": "text", "text": f"Question {number}"}])
    db.append_message("root", "assistant", f"Answer {number}")
db.rewind_to_message("root", db.append_message("root", "user", "Undone."))
db.end_session("root", "compression")
db.create_session("next", "telegram", parent_session_id="root")
db.append_message("next", "assistant", "Answer 7")
db.append_message(
    "next", "assistant", None, tool_calls=[{"id": "c1", "function": {"name": "terminal", "arguments": "{}"}}]
)
db.append_message("next", "tool", "API_KEY=9f8e7d6c5b4a", tool_call_id="c1", tool_name="terminal")
for name, config in ("fork", "_branched_from"), ("helper", "_delegate_from"):
    db.create_session(name, "cli", parent_session_id="next", model_config={config: "next"})
    db.append_message(name, "user", f"In the {name}.")

# Versions after 0.19.0 give a reset a parent too. A continuation inherits its parent's markers.
KEY = "agent:main:telegram:dm:7"
for name, parent, config, key, ending in [
    ("monday", None, None, KEY, "daily"),
    ("errand", "monday", None, None, "agent_close"),
    ("tuesday", "monday", None, KEY, "agent_close"),
    ("afresh", "tuesday", {"_reset_from": "tuesday"}, KEY, "compression"),
    ("afresh 2", "afresh", {"_reset_from": "tuesday"}, None, "agent_close"),
    ("helper 2", "helper", {"_delegate_from": "next"}, None, "agent_close"),
]:
    db.create_session(name, "telegram", parent_session_id=parent, model_config=config)
    db.record_gateway_session_peer(name, source="telegram", user_id="7", session_key=key, chat_type="dm")
    db.append_message(name, "user", f"In {name}.")
    db.end_session(name, ending)
db.end_session("helper", "compression")

store = LocalMemoryStore(os.path.join(os.environ["HERMES_HOME"], "memory", "local_memory.sqlite"))
store.initialize()
store.upsert_peer("alice", display_name="Alice", kind="human")
store.upsert_peer("bot", display_name="Bot", kind="ai")
store.set_alias("telegram:9", peer_id="alice")
store.upsert_session("s", title="Bees")
said = store.add_message(session_id="s", peer_id="alice", role="user", content="I keep bees.")
for status in "active", "candidate", "retracted":
    store.add_fact(
        subject_peer_id="alice",
        observer_peer_id="bot",
        content=f"A fact that is {status}.",
        status=status,
        evidence_message_ids=[said["id"]],
    )
store.set_card(subject_peer_id="alice", observer_peer_id="bot", items=["Keeps bees."])
store.add_summary(scope="session", scope_id="s", content="They spoke of hives.")
os._exit(0)  # leaves the write-ahead log, as a running Hermes would
