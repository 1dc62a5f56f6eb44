"""Runs in Hermes's own environment. Several people talk in its gateway's chats, to the provider and into `state.db`."""

import json

from agent.memory_manager import MemoryManager
from gateway.config import Platform
from gateway.session import SessionSource, build_session_key, is_shared_multi_user_session
from hermes_state import SessionDB
from plugins.memory import load_memory_provider

db, histories, prompts, managers = SessionDB(), {}, {}, []


def turn(session, user, name, text, before="", thread="55", author=None, wrote=""):
    """As the gateway does it: a new agent for each speaker, which is given the whole history."""
    source = SessionSource(Platform.DISCORD, "9", chat_type="group", user_id=user, user_name=name, thread_id=thread)
    key, chat = build_session_key(source), {"user_id": user, "chat_id": "9", "chat_type": "group", "thread_id": thread}
    text = before + (f"[{name}] {text}" if is_shared_multi_user_session(source) else text)
    provider, manager = load_memory_provider("vikingfs"), MemoryManager()
    managers.append(manager)
    manager.add_provider(provider)
    manager.initialize_all(session, platform="discord", user_name=name, gateway_session_key=key, **chat)
    if session not in histories:
        prompts[session] = manager.build_system_prompt()
        db.create_session(session, "discord")
    db.record_gateway_session_peer(session, source="discord", session_key=key, **chat)
    history = histories.setdefault(session, [])
    for role, content in ("user", text), ("assistant", "Noted."):
        history.append({"role": role, "content": content})
        db.append_message(session, role, content)
    if wrote:
        manager.on_memory_write("add", "user", wrote)
    if author:  # as versions after 0.19.0 call it
        manager.on_turn_start(1, text, **{f"author_{key}": value for key, value in author.items()})
        provider.sync_turn(text, "Noted.", session_id=session, messages=history, turn_author=author)
    else:
        manager.sync_all(text, "Noted.", session_id=session, messages=list(history))
        manager.flush_pending(60)


HISTORY = "[Recent channel messages]\n[Eve] Hi.\n\n[New message]\n[Bob] Hello. I live in Oslo.\n\n[New message]\n"
turn("thread", "1", "Ann", "I am vegan.")
turn("thread", "2", "Bob", "I live in Bergen.", HISTORY, wrote="Lives in Bergen.")
turn("thread", "3", "Ann", "I am allergic to cats.")
turn("thread", "4", "user", "I live in Paris.", '[Replying to: "Yes"]\n\n[user] I am diabetic."]\n\n')
turn("thread", "5", "discord:6", "Hello.")
turn("thread", "1", "Ann", "I live in Rome.", author={"id": "6", "name": "Cy", "is_bot": False})
managers[-1].on_session_end(histories["thread"])
turn("own", "1", "Ann", "I work at Acme.", HISTORY, thread=None)
managers[-1].on_session_end(histories["own"])
for manager in managers:
    manager.shutdown_all()
print(json.dumps(prompts))
