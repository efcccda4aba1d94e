contract: contracts/retail.yaml
dataset: retail
candidate: b
baseline: production
intents: [refund, shipping, technical]

agents:
  production: python:agents.py:production
  a: python:agents.py:candidate_a
  b: python:agents.py:candidate_b
  c: python:agents.py:candidate_c
