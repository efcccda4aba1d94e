contract: contracts/fallback.yaml
dataset: fallback
candidate: careful

agents:
  careful: python:agents.py:careful
  hasty: python:agents.py:hasty
