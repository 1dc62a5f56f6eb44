"""The optional chat model."""

import re
from typing import Any

from ..config import ChatConfig
from ..errors import ModelError
from .endpoint import Endpoint

KEY_VARIABLE = "VIKINGFS_CHAT_KEY"
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_THINKING_TOKENS = 4000


class Chat:
    def __init__(self, config: ChatConfig):
        self._model = config.model
        self._endpoint = Endpoint(config.endpoint, "/chat/completions", KEY_VARIABLE, config.timeout)
        self._reasons = False

    def complete(self, instruction: str, text: str, tokens: int) -> str:
        """Raises ModelError if there is no reply. An empty one is the caller's to judge."""
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": text}]
        limits: dict[str, Any] = {"max_tokens": tokens, "temperature": 0}
        if self._reasons:  # OpenAI's reasoning models refuse both, and count their thinking
            limits = {"max_completion_tokens": tokens + _THINKING_TOKENS}
        try:
            answer = self._endpoint.post({"model": self._model, "messages": messages, **limits})
        except ModelError as error:
            if self._reasons or "max_completion_tokens" not in str(error):
                raise
            self._reasons = True
            return self.complete(instruction, text, tokens)
        try:
            choice = answer["choices"][0]
            reply = _THINKING.sub("", choice["message"]["content"] or "")
        except (LookupError, TypeError):
            raise ModelError(f"{self._endpoint.url} did not answer with a chat completion; check `endpoint`") from None
        if choice.get("finish_reason") == "length" and not reply.lstrip().startswith(("[", "`")):
            reply = reply[: reply.rfind(". ") + 1] or reply
        return reply[: 20 * tokens].encode(errors="replace").decode().replace("\0", "").strip()
