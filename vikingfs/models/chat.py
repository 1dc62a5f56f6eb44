"""The optional chat model: a program that the user has, or an endpoint."""

import re
from typing import Any

from ..config import ChatConfig, ProgramConfig
from ..errors import ModelError
from ..notes.text import storable
from .endpoint import Endpoint
from .programs import Program

KEY_VARIABLE = "VIKINGFS_CHAT_KEY"
# Some models' templates open the tag themselves, so that only its end is in the reply.
_THINKING = re.compile(r"\A.*?</think>|\A\s*<think>.*", re.DOTALL)
_THINKING_TOKENS = 4000


class Chat:
    def __init__(self, config: ChatConfig | ProgramConfig):
        self._source = Program(config) if isinstance(config, ProgramConfig) else _Completions(config)

    def complete(self, instruction: str, text: str, tokens: int) -> str:
        """Raises ModelError if there is no reply. An empty one is the caller's to judge."""
        reply = self._source.complete(instruction, text, tokens)
        return storable(reply[: 20 * tokens]).strip()


class _Completions:
    """It learns from the first replies which options the server refuses, and whether the model thinks."""

    def __init__(self, config: ChatConfig):
        self._model = config.model
        self._endpoint = Endpoint(config.endpoint, "/chat/completions", KEY_VARIABLE, config.timeout)
        self._refused: set[str] = set()
        self._thinks: bool | None = None

    def complete(self, instruction: str, text: str, tokens: int) -> str:
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": text}]
        content, is_cut, has_thought = self._choice(messages, tokens)
        if is_cut and self._thinks is None:  # its thinking may have used up the room
            self._thinks, was_empty = True, not _THINKING.sub("", content).strip()
            content, is_cut, thinks_still = self._choice(messages, tokens)
            self._thinks = has_thought or was_empty or thinks_still
        reply = _THINKING.sub("", content, count=1)
        if is_cut and self._thinks and reply == content:
            return ""  # it was still thinking
        if is_cut and not reply.lstrip().startswith(("[", "`")):
            return reply[: reply.rfind(". ") + 1] or reply
        return reply

    def _choice(self, messages: list[dict[str, str]], tokens: int) -> tuple[str, bool, bool]:
        """The content, whether it was cut short, and whether the model thought first."""
        answer = self._post(messages, tokens)
        try:
            choice = answer["choices"][0]
            message, content = choice["message"], choice["message"]["content"] or ""
            has_thought = "think>" in content or bool(message.get("reasoning") or message.get("reasoning_content"))
            return content + "", choice.get("finish_reason") == "length", has_thought
        except (LookupError, TypeError):
            raise ModelError(f"{self._endpoint.url} did not answer with a chat completion; check `endpoint`") from None

    def _post(self, messages: list[dict[str, str]], tokens: int) -> Any:
        options: dict[str, Any] = {"max_tokens": tokens, "temperature": 0}
        if self._thinks:
            options |= {"max_tokens": tokens + _THINKING_TOKENS, "reasoning_effort": "none"}
        if "max_tokens" in self._refused:  # OpenAI's reasoning models, which count their thinking
            options = {"max_completion_tokens": tokens + _THINKING_TOKENS}
        options = {name: value for name, value in options.items() if name not in self._refused}
        try:
            return self._endpoint.post({"model": self._model, "messages": messages, **options})
        except ModelError as error:
            said = str(error).replace("max_completion_tokens", "max_tokens")
            named = {"max_tokens", "temperature", "reasoning_effort"} & options.keys() & set(re.findall(r"\w+", said))
            if "max_completion_tokens" not in str(error):
                named.discard("max_tokens")
            if not named:
                raise
            self._refused |= named
            return self._post(messages, tokens)
