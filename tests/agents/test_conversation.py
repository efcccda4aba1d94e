import asyncio

from gatewright import Case, Message
from gatewright.agents.conversation import Conversation
from gatewright.agents.python import PythonAgent
from gatewright.agents.toolbox import RealTools, Toolbox
from gatewright.agents.users import ScriptedUser


def hold(function, user, history=()):
    agent, toolbox = PythonAgent("agent", function), Toolbox(RealTools(), None)
    conversation = Conversation(agent, Case(id="c"), trial=0, attempt=1, history=list(history), toolbox=toolbox)
    return asyncio.run(conversation.hold(user, timeout=30))


def test_a_user_sees_the_conversation_so_far_and_ends_it():
    class Echo:
        async def next(self, messages):
            return messages[-1].text if len(messages) < 5 else None

    run = hold(lambda turn: turn.query + "!", Echo(), [Message("assistant", "Hi")])
    assert [message.text for message in run.messages] == ["Hi", "Hi!", "Hi!", "Hi!!"] and run.error is None


def test_an_empty_turn_is_played_and_an_error_ends_the_conversation():
    run = hold(lambda turn: {"error": "down"} if turn.query else "Yes?", ScriptedUser(["", "Help", "Hello?"]))
    assert ([message.text for message in run.messages], run.error) == (["", "Yes?", "Help"], "down")
