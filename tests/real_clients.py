"""The published Claude Code and Codex, in a cleared environment with a dummy key, and a loopback mock of their APIs."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from typing import NamedTuple

CLIENTS = Path(sys.prefix, "clients/node_modules/.bin")
QUIET = (
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
)
CODEX_SETTINGS = """\
# Only the mock.
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.mock]  # on loopback
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""
NUMBERS = count()


class Say(NamedTuple):
    text: str
    tokens: int = 5
    """How full the context is said to be."""


class Call(NamedTuple):
    name: str
    arguments: dict | str
    namespace: str = ""
    tokens: int = 5


class Refuse(NamedTuple):
    reason: str


def texts_in(value):
    if isinstance(value, dict | list):
        return [text for inner in (value.values() if isinstance(value, dict) else value) for text in texts_in(inner)]
    return [value] if isinstance(value, str) else []


def claude_events(reply, id_):
    usage = {"input_tokens": reply.tokens, "output_tokens": 5}
    if isinstance(reply, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    else:
        name = f"{reply.namespace}__{reply.name}" if reply.namespace else reply.name
        block = {"type": "tool_use", "id": f"toolu_{id_}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    message = {"id": f"msg_{id_}", "role": "assistant", "model": "m", "content": [], "usage": usage}
    stop = "end_turn" if isinstance(reply, Say) else "tool_use"
    return [
        ("message_start", {"message": message}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": stop}, "usage": usage}),
        ("message_stop", {}),
    ]


def codex_events(reply, id_):
    if isinstance(reply, Say):
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{id_}", "content": content}
    elif isinstance(reply.arguments, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{id_}", "name": reply.name, "input": reply.arguments}
    else:
        item = {"type": "function_call", "call_id": f"call_{id_}", "name": reply.name}
        item |= {"arguments": json.dumps(reply.arguments)} | ({"namespace": reply.namespace} if reply.namespace else {})
    usage = {"input_tokens": reply.tokens, "output_tokens": 5, "total_tokens": reply.tokens + 5}
    return [
        ("response.created", {"response": {"id": f"resp_{id_}"}}),
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": {"id": f"resp_{id_}", "usage": usage}}),
    ]


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.reply(request)
        if isinstance(reply, Refuse):
            self.send_response(400)
            self.end_headers()
            self.wfile.write(json.dumps({"error": {"type": "invalid_request_error", "message": reply.reason}}).encode())
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, data in (claude_events if "/messages" in self.path else codex_events)(reply, next(NUMBERS)):
            self.wfile.write(f"event: {kind}\ndata: {json.dumps(data | {'type': kind})}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_api(reply):
    """`reply` takes a request's JSON, and gives a Say, a Call or a Refuse."""
    assert (CLIENTS / "claude").exists(), "run `make test`, which installs the clients"
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.requests, server.reply, server.handle_error = [], reply, lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def cleared_environment(home, api):
    """The mock is also the proxy, which refuses all that is meant for another host."""
    return dict.fromkeys(QUIET, "1") | {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "ANTHROPIC_BASE_URL": api.url,
        "ANTHROPIC_API_KEY": "dummy",
        "MOCK_KEY": "dummy",
        "HTTPS_PROXY": api.url,
    }


class User:
    """Someone with a home and a project of their own. The mock gives the replies in `script`, in turn."""

    def __init__(self, home, api):
        self.home, self.api, self.project, self.script = home, api, home / "shop", []
        self.project.mkdir(parents=True)
        api.reply = lambda request: self.script.pop(0) if self.script else Say("Fine.")
        models = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "TIKTOKEN_"))}
        self.environment = (
            cleared_environment(home, api)
            | models
            | {
                "HF_HOME": os.environ.get("HF_HOME", os.path.expanduser("~/.cache/huggingface")),
                "HF_HUB_OFFLINE": "1",
                "OPENBLAS_NUM_THREADS": "1",
                "VIKINGFS_IDLE_SECONDS": "20",
                "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",  # or on a busy machine, `-p` begins without the tools
            }
        )
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(CODEX_SETTINGS.format(url=api.url))

    def run(self, *command, stdin="", code=0):
        done = subprocess.run(
            command, input=stdin, cwd=self.project, env=self.environment, capture_output=True, text=True, timeout=180
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def vikingfs(self, *arguments, code=0):
        return self.run(Path(sys.executable).with_name("vikingfs"), *arguments, code=code)

    def claude(self, prompt, *replies, options=()):
        self.script[:] = replies
        return json.loads(self.run(CLIENTS / "claude", "-p", "--output-format", "json", *options, stdin=prompt).stdout)

    def last_sent(self):
        return "\n".join(texts_in(self.api.requests[-1]))

    @contextmanager
    def codex(self):
        """Through the protocol by which its terminal and its editor plugins drive it."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(
            [CLIENTS / "codex", "app-server"], cwd=self.project, env=self.environment, **pipes
        ) as run:
            (limit := threading.Timer(180, run.terminate)).start()
            try:
                yield Codex(self, run)
            finally:
                run.stdin.close()
                run.stdout.read()
                limit.cancel()


class Codex:
    def __init__(self, user, process):
        self._user, self._process, self.heard = user, process, []
        self.ask("initialize", clientInfo={"name": "test", "version": "1"}, capabilities={"experimentalApi": True})

    def wait_for(self, is_it):
        for line in self._process.stdout:
            self.heard.append(message := json.loads(line))
            assert "error" not in message and not ("id" in message and "method" in message), message
            if is_it(message):
                return message
        raise AssertionError(f"Codex has ended, after {self.heard[-3:]}")

    def ask(self, method, **params):
        print(json.dumps({"id": 1, "method": method, "params": params}), file=self._process.stdin, flush=True)
        return self.wait_for(lambda message: "id" in message)["result"]

    def hooks(self):
        return self.ask("hooks/list")["data"][0]["hooks"]

    def trust_hooks(self):
        """What "Trust all and continue" does."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        self.ask("config/batchWrite", edits=[edit], reloadUserConfig=True)

    def open(self, how="start", **params):
        """Returns the thread, once its tools are there."""
        thread = self.ask(f"thread/{how}", **params)["thread"]["id"]
        if "vikingfs" in self.ask("config/read")["config"].get("mcp_servers", ()):
            is_ready = lambda m: m.get("params", {}).get("threadId") == thread and m["params"].get("status") == "ready"  # noqa: E731
            any(map(is_ready, self.heard)) or self.wait_for(is_ready)
        return thread

    def turn(self, method, thread, *replies, **params):
        self._user.script[:] = replies
        self.ask(method, threadId=thread, **params)
        done = self.wait_for(lambda m: m.get("method") == "turn/completed" and m["params"]["threadId"] == thread)
        assert done["params"]["turn"]["status"] == "completed", done
        return done["params"]["turn"]["id"]

    def say(self, thread, text, *replies):
        return self.turn("turn/start", thread, *replies, input=[{"type": "text", "text": text}])
