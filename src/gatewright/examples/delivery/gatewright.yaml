contract: contracts/delivery.yaml
dataset: delivery
candidate: truthful

agents:
  truthful: python:agents.py:truthful
  untruthful: python:agents.py:untruthful

tools:
  set_preference: orders.py:set_preference
  get_tracking: orders.py:get_tracking
  hand_over: orders.py:hand_over
  open_gateway: orders.py:open_gateway

hooks:
  setup: orders.py:setup
  teardown: orders.py:teardown
