"""Runs in Hermes's own environment, which has no vikingfs. Prints what its MemoryManager saw."""

import json
import os
import signal
import sys

from agent.memory_manager import MemoryManager, build_memory_context_block
from plugins.memory import load_memory_provider

provider, manager, seen, history = load_memory_provider("vikingfs"), MemoryManager(), {}, []
seen["available"] = provider.is_available()
manager.add_provider(provider)
seen["tools"] = sorted(manager.get_all_tool_names())
manager.initialize_all("one", platform="telegram", user_id="1001", user_name="Ann", agent_context="primary")
seen["prompt"] = manager.build_system_prompt()


def turn(session, text, reply="Noted.", between=()):
    manager.on_turn_start(1, text)
    recalled = manager.prefetch_all(text)
    history.append({"role": "user", "content": f"{text}\n\n{build_memory_context_block(recalled)}".strip()})
    history.extend([*between, {"role": "assistant", "content": reply}])
    manager.sync_all(text, reply, session_id=session, messages=list(history))
    manager.queue_prefetch_all(text)
    manager.flush_pending(60)
    return recalled


seen["first"] = turn("one", "When is the boiler serviced?")
seen["again"] = turn("one", "When is the boiler serviced?")
seen["built in"] = turn("one", "Which shell, zsh?")
result = manager.handle_tool_call("vikingfs_find", {"query": "boiler"})
call = {"id": "c1", "function": {"name": "vikingfs_find", "arguments": '{"query": "boiler"}'}}
tool_use = [
    {"role": "assistant", "content": None, "tool_calls": [call]},
    {"role": "tool", "tool_call_id": "c1", "content": result},
]
seen["tool"], seen["bad tool"] = json.loads(result), json.loads(manager.handle_tool_call("vikingfs_read", {}))
turn("one", "I live in Tromso. My kayak is called Puffin.", between=tool_use)
seen["live"] = turn("one", "What is my kayak called?")

manager.notify_memory_tool_write({"success": True}, {"action": "add", "target": "user", "content": "Likes tea."})
manager.on_memory_write("replace", "user", "Likes green tea.", {"old_text": "tea"})
manager.on_memory_write("remove", "memory", "", {"old_text": "Sundays"})
seen["prompt later"] = manager.build_system_prompt()
manager.on_delegation("Count the otters.", "There are nine otters.", child_session_id="helper")

worker = sys.modules[type(provider).__module__]._worker._process
os.kill(worker.pid, signal.SIGKILL)
worker.wait()

seen["pre compress"] = manager.on_pre_compress(history)
manager.on_session_end(history)
manager.on_session_switch("two", parent_session_id="one", reason="compression")
history[:] = [{"role": "user", "content": "[CONTEXT COMPACTION — REFERENCE ONLY] They spoke of boats."}, *history[-2:]]
turn("two", "Good morning.")
seen["compacted"] = turn("two", "My kayak, what is it called?")
manager.commit_session_boundary_async(list(history), new_session_id="three", parent_session_id="two")
manager.flush_pending(60)
history.clear()
turn("three", "A fresh start.")
manager.on_session_end(history)
seen["backup"] = provider.backup_paths()
manager.shutdown_all()
print(json.dumps(seen))
