"""What an agent is given at each moment of a conversation, so that it has everything once."""

from collections.abc import Callable

from memctl.agents.clients.base import Client
from memctl.agents.events import Event, Moment
from memctl.context.fitting import Context
from memctl.memory import Memory

_START_TOKENS = 2000
# In bytes, since loading the token counter would add to every prompt.
_PROMPT_BYTES = 1200
# Claude Code swaps anything over 10,000 UTF-16 units for a preview, and the instructions may need room too.
_MAX_UNITS = 8_500
_REMEMBERED_IDS = 2000
# Noted in place of the ids that a conversation has had, while it waits for the start context.
_OWED = "owed"


class Session:
    def __init__(self, memory: Memory, client: Client, event: Event, instructions: Callable[[], str]) -> None:
        self._memory, self._client, self._event, self._instructions = memory, client, event, instructions
        self._notes, self._key = memory.workspace.caches.local, f"session {client.name} {event.session}"
        self._prompt = event.prompt.strip()

    def handle(self) -> str:
        if self._event.moment is Moment.SAVE or self._event.transcript:
            from memctl.agents.handover import hand_over

            hand_over(self._memory, self._client.name, self._event)
        given = self._notes.get(self._key)
        match self._event.moment:
            case Moment.START:
                return self._begin()
            case Moment.RESUME if given is None:
                return self._begin()
            case Moment.PROMPT if given == _OWED:
                return self._begin()
            case Moment.PROMPT:
                return self._recall(given or [])
            case Moment.SUBAGENT:
                return self._opening()[0]
            case Moment.TASK:
                return self._relevant(self._start_context().ids)[0]
            case Moment.EMPTY:
                self._notes.set(self._key, _OWED)
            case Moment.REQUEST:
                if text := self._opening()[0]:
                    self._notes.set(self._key, _OWED)
                return text
        return ""

    def _begin(self) -> str:
        text, ids = self._opening()
        self._notes.set(self._key, ids)
        return text

    def _recall(self, given: list[str]) -> str:
        text, ids = self._relevant(given)
        if ids:
            self._notes.set(self._key, (given + ids)[-_REMEMBERED_IDS:])
        return text

    def _opening(self) -> tuple[str, list[str]]:
        """All that a conversation starts with, and the ids in it."""
        start = self._start_context()
        relevant, ids = self._relevant(start.ids)
        texts = [text for text in (self._instructions().strip(), start, relevant) if text]
        if texts and self._client.start_mark:
            texts.append(self._client.start_mark)
        return "\n".join(texts), start.ids + ids

    def _start_context(self) -> Context:
        return self._memory.context(None, _START_TOKENS, max_chars=_MAX_UNITS)

    def _relevant(self, given: list[str]) -> tuple[str, list[str]]:
        if not self._prompt:
            return "", []
        context = self._memory.context(self._prompt, _PROMPT_BYTES, given=set(given), in_bytes=True)
        return context, context.ids
