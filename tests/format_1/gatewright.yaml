contract: contract.yaml
dataset: support
retention_days: 36500
traces: {paths: [live.jsonl]}
