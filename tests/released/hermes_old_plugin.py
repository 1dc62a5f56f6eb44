"""Runs in Hermes's own environment. Makes each call that a released plugin forwards, and prints what came back."""

import json
import logging

from agent.memory_manager import MemoryManager
from plugins.memory import load_memory_provider

logging.getLogger("vikingfs").addHandler(logging.StreamHandler())
manager, seen = MemoryManager(), {}


def turn(session, text):
    messages = [{"role": "user", "content": text}, {"role": "assistant", "content": "Noted."}]
    manager.sync_all(text, "Noted.", session_id=session, messages=messages)
    manager.queue_prefetch_all(text)
    manager.flush_pending(60)
    return messages


manager.add_provider(load_memory_provider("vikingfs"))
seen["tools"] = sorted(manager.get_all_tool_names())
manager.initialize_all("one", platform="telegram", user_id="1001", user_name="Ann", agent_context="primary")
seen["prompt"] = manager.build_system_prompt()
seen["tool"] = json.loads(manager.handle_tool_call("vikingfs_find", {"query": "boiler"}))

question = "When is the boiler serviced?"
manager.on_turn_start(1, question)
seen["recalled"] = manager.prefetch_all(question)
messages = turn("one", question)
manager.on_memory_write("add", "user", "Likes tea.")
manager.on_delegation("Count the otters.", "There are nine.", child_session_id="child")

seen["before compaction"] = manager.on_pre_compress(messages)
manager.on_session_switch("two", parent_session_id="one", reason="compression")
manager.on_session_end(turn("two", "Good morning."))
manager.shutdown_all()
print(json.dumps(seen))
