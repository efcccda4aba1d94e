contract: contracts/travel.yaml
dataset: travel
candidate: unchanged
baseline: production

agents:
  production: python:agents.py:production
  unchanged: python:agents.py:unchanged
  friendly: python:agents.py:friendly
  obliging: python:agents.py:obliging
