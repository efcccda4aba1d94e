def answer(turn):
    turn.call("refund", {"amount": 40})
    return "good" if "40" in turn.query else "bad"
