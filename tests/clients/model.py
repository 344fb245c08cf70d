"""A model on loopback that says what a test tells it to, in the streaming protocol of whichever client asks."""

import itertools
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_numbers = itertools.count()


class Call(NamedTuple):
    tool: str
    arguments: dict | str  # Text for Codex's `exec`, which takes JavaScript.
    namespace: str | None = None


class Request:
    def __init__(self, body):
        self.body, self.text = body, json.dumps(body, ensure_ascii=False)

    def count(self, *texts):
        return [self.text.count(text) for text in texts]

    @property
    def tools(self):
        """The names of the tools on offer."""
        inputs = [item for item in self.body.get("input", ()) if isinstance(item, dict)]
        groups = [tool for holder in (self.body, *inputs) for tool in holder.get("tools") or ()]
        tools = [tool for group in groups for tool in group.get("functionDeclarations", group.get("tools", [group]))]
        return [tool.get("function", tool).get("name") or tool["type"] for tool in tools]


def _anthropic(reply, tokens):
    id = f"id_{next(_numbers)}"
    if isinstance(reply, Call):
        block, stop = {"type": "tool_use", "id": id, "name": reply.tool, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, stop, delta = {"type": "text", "text": ""}, "end_turn", {"type": "text_delta", "text": reply}
    usage = {"input_tokens": tokens, "output_tokens": 1}
    yield {
        "type": "message_start",
        "message": {"id": id, "role": "assistant", "model": "m", "content": [], "usage": usage},
    }
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def _openai_responses(reply, tokens):
    id = f"id_{next(_numbers)}"
    if not isinstance(reply, Call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    else:
        item = {"call_id": id, "name": reply.tool, "namespace": reply.namespace}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id, "usage": usage}}


def _openai_chat(reply, tokens):
    id = f"id_{next(_numbers)}"
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        delta, stop = {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}, "tool_calls"
    else:
        delta, stop = {"content": reply}, "stop"
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": stop}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    yield {"id": id, "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": [choice], "usage": usage}


def _gemini(reply, tokens):
    part = (
        {"functionCall": {"name": reply.tool, "args": reply.arguments}} if isinstance(reply, Call) else {"text": reply}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": {"promptTokenCount": tokens, "totalTokenCount": tokens}}


_PROTOCOLS = {"/messages": _anthropic, "/responses": _openai_responses, "/chat/": _openai_chat, "/models/": _gemini}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        if "count" in self.path:
            return self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
        protocol = next(protocol for part, protocol in _PROTOCOLS.items() if part in self.path)
        events = list(protocol(self.server.answer(request), self.server.tokens))
        if ":generateContent" in self.path:
            return self._send("application/json", json.dumps(events[0]))
        frames = [f"event: {event.get('type', 'message')}\n" if "type" in event else "" for event in events]
        stream = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(frames, events, strict=True))
        return self._send("text/event-stream", stream)

    def _send(self, kind, text):
        with suppress(ConnectionError):  # A client may exit without waiting.
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    """`script` answers the agent's requests in turn. `aside` answers those without tools, such as for a summary.

    A reply is text or a Call, or a function of the request that gives one.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.aside, self.tokens = [], "A summary.", 100
        self.requests, self.asides = [], []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def answer(self, request):
        if request.tools:
            self.requests.append(request)
            reply = self.script.pop(0) if self.script else "Done."
        else:
            self.asides.append(request)
            reply = self.aside
        return reply(request) if callable(reply) else reply
