"""Runs in nanobot's own environment, and fills a config folder with its own writers."""

import sys
from pathlib import Path

from nanobot.agent.memory import MemoryStore
from nanobot.session.manager import SessionManager

workspace = Path(sys.argv[1], "workspace")
workspace.mkdir(parents=True)
memory = MemoryStore(workspace)
memory.write_memory("# Long-term Memory\n\nThe shed needs a roof.\n\n## Boats\n\n- The kayak is called Puffin.\n")
memory.write_soul("# Soul\n\nI am nanobot.\n")
memory.append_history("They planned the ferry trip.")

sessions = SessionManager(workspace, sessions_root=workspace.parent / "sessions")
session = sessions.get_or_create("telegram:42")
session.add_message("user", "Hello.\n\n[time: noon]", _runtime_context={"version": 1, "suffix": "[time: noon]"})
session.add_message("user", "/status", _command=True)
session.add_message("assistant", "Good day.", reasoning_content="A greeting.")
sessions.save(session)
