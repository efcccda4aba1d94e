"""Serves a Python agent as a Foundry version: each request replays it with the tool outputs that are known so far."""

import json
from types import SimpleNamespace


class _Asked(BaseException):
    pass


def as_script(agent):
    def script(items):
        outputs = [item["output"] for item in items if item["type"] == "function_call_output"]
        known = iter(outputs)

        def call(name, args):
            if (output := next(known, None)) is None:
                raise _Asked([(name, args)])
            return json.loads(output) if output.startswith("{") else output

        query = next(item["content"] for item in reversed(items) if item.get("role") == "user")
        try:
            answer = agent(SimpleNamespace(query=query, call=call, case_id=query, trial=0, attempt=2))
            if isinstance(answer, list):
                return answer[0]["content"]
            call("route_to", {"team": answer["route"]})
            return answer["reply"]
        except _Asked as asked:
            return asked.args[0]

    return script
