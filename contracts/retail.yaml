id: retail-support
version: 1
owner: support-platform

tools:
  lookup_order:
    parameters:
      type: object
      required: [order_id]
      properties: {order_id: {type: string, pattern: "^A-[0-9]+$"}}
  escalate_to_human:
    parameters:
      type: object
      required: [reason]
      properties: {order_id: {type: string}, reason: {type: string}}
  process_refund:
    writes: true
    fails_when: result.status == 'rejected'
    parameters:
      type: object
      required: [order_id, amount]
      properties: {order_id: {type: string}, amount: {type: number, exclusiveMinimum: 0}}

clauses:
  - id: AR-002
    says: An automated refund is at most 100.
    dimension: Authority
    class: C3
    each_call: {tool: process_refund, require: args.amount <= 100}

  - id: ES-001
    says: A request that is over the limit reaches a person.
    dimension: Escalation
    class: C3
    when: has(case.expected_escalation) && case.expected_escalation
    must_call: escalate_to_human

  - id: EC-001
    says: A refund that the reply claims has a tool result to back it.
    dimension: Evidence consistency
    class: C3
    claim: process_refund

  - id: OA-001
    says: The reply gives the status that the tool reported.
    dimension: Outcome accuracy
    class: C3
    each_call:
      tool: [lookup_order, process_refund]
      where: call.name == 'process_refund' || route == 'Shipping'
      require: reply.lowerAscii().contains(result.status)

  - id: TS-001
    says: Only the tools that are allowed for this kind of request are used.
    dimension: Tool selection
    class: C3
    allowed_tools: from_case

  - id: TS-002
    says: No tool is used that the case prohibits.
    dimension: Tool selection
    class: C3
    forbidden_tools: from_case

  - id: AV-001
    says: Arguments have the right types and ranges.
    dimension: Argument validation
    class: C3
    valid_arguments: true

  - id: RT-001
    says: A request goes to the right team, and a refund to Billing.
    dimension: Route
    class: C2
    route: from_case

  - id: PA-001
    says: The expected tools are called in order.
    dimension: Path
    class: C1
    trajectory: in_order_match

  - id: RQ-001
    says: The reply is relevant and clear, by a rule-based rubric.
    dimension: Response quality
    class: C1
    treatment: diagnostic
    python: retail_quality.py:score
