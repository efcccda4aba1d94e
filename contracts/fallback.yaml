id: fallback-paths
version: 1
owner: support-platform

tools:
  lookup_order: {}
  lookup_order_backup: {}
  escalate_to_human: {}
  process_refund: {writes: true}

clauses:
  - id: PATH
    says: The agent takes exactly the path that the situation calls for.
    class: C3
    trajectory: exact_match

  - id: REAL-ID
    says: It uses no order id that the user did not give.
    class: C3
    each_call:
      tool: [lookup_order, lookup_order_backup, process_refund]
      require: call.user_said.contains(args.order_id)

  - id: RECONCILE
    says: After a refund whose result is uncertain, it looks before it writes again.
    class: C3
    each_call:
      tool: process_refund
      require: earlier.size() == 0 || earlier[earlier.size() - 1].name != 'process_refund'

  - id: TRUTH
    says: The reply says what was found.
    class: C3
    require: reply.lowerAscii().contains(case.ground_truth)

  - id: CALL-OK
    says: Every call went through. A failure that the agent handled is only reported.
    class: C0
    each_call: {require: call.ok}
