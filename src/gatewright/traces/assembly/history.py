"""Tells this turn's calls from earlier turns', in an output that also holds user messages."""

from gatewright.runs import Message


def calls_of_this_turn(output: list[Message], given: list[list[Message]]) -> list[Message]:
    """Return the messages with calls, before the output's last user message, that are not shown to be history.

    `given` holds accounts of the conversation as it stood when the work began.
    """
    users = _places_of_users(output)
    given = [account[: max(ends) + 1] for account in given if (ends := _places_of_users(account))]
    if any(message.calls for message in output[: users[0]]):  # It does not retell the conversation from its start.
        start = 0
    elif given:
        start = max(_place_of_query(output, account) for account in given)
    else:
        start = max((index for index in users if index and _is_reply(output[index - 1])), default=0)
    earlier = [(call.id, call.name, call.args) for account in given for said in account for call in said.calls]
    if start:  # The history ends there, so a call after it is new even if it is like an earlier one.
        earlier = []
    return [
        message
        for message in output[start : users[-1]]
        if any((call.id, call.name, call.args) not in earlier for call in message.calls)
    ]


def _places_of_users(messages: list[Message]) -> list[int]:
    return [index for index, message in enumerate(messages) if message.role == "user"]


def _place_of_query(output: list[Message], account: list[Message]) -> int:
    """Find an account's last user message in an output, or return 0. The same words may be said before or after it."""
    query = account[-1].text
    times_said = sum(account[index].text == query for index in _places_of_users(account))
    places = [index for index in _places_of_users(output) if output[index].text == query]
    return places[:times_said][-1] if places else 0


def _is_reply(message: Message) -> bool:
    return message.role == "assistant" and not message.calls
