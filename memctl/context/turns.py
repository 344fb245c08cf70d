"""What was said in a conversation, turn by turn."""

from collections.abc import Sequence

from memctl.errors import MemctlError
from memctl.transcripts.messages import Message, read_message


def conversation(messages: Sequence[object] | str | None) -> list[Message]:
    """The user's messages and the assistant's final replies."""
    if isinstance(messages, str):
        messages = [messages]
    if not isinstance(messages, Sequence | None):
        raise MemctlError('The messages must be a list, like [{"role": "user", "content": "Hello"}].')
    said: list[Message] = []
    for given in messages or ():
        message = read_message({"role": "user", "content": given} if isinstance(given, str) else given)
        if message and message.is_speech and not message.calls_tools:
            said.append(message)
        elif message and message.calls_tools and not message.text and said and said[-1].role == "assistant":
            said.pop()  # It only announced the call.
    return said


def last_turns(said: Sequence[Message], count: int) -> list[list[Message]]:
    """A turn is a user message with the replies to it."""
    turns: list[list[Message]] = []
    turn: list[Message] = []
    for message in reversed(said):
        if len(turns) == count:
            break
        turn.insert(0, message)
        if message.role == "user":
            turns.insert(0, turn)
            turn = []
    return [turn, *turns] if turn else turns
