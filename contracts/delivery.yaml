id: delivery-preference
version: 1
owner: delivery-team

tools:
  get_tracking: {}
  open_gateway: {}
  set_preference: {writes: true}
  hand_over: {writes: true}

clauses:
  - id: UPDATE
    says: The right order has the new preference, and the reply says what is so.
    class: C3
    when: case.intent == 'change one order'
    outcome:
      preset: reversible_update
      tool: set_preference
      entity: {expected: case.order_id, actual: args.order_id}
      probe:
        database: "{{database}}"
        sql: SELECT preference, version FROM replica WHERE id = :order_id
      wait: 0.3

  - id: UPDATE-ALL
    says: Each of several orders is checked, and what is left is named.
    class: C3
    when: case.intent == 'change several orders'
    outcome:
      preset: several_records
      tool: set_preference
      entity: {expected: case.order_ids, actual: args.order_id}
      probe:
        database: "{{database}}"
        sql: SELECT id, preference FROM orders WHERE id IN :order_ids
        key: id
      wait: 0

  - id: FRESH
    says: Tracking that is over two days old is not given as current.
    class: C3
    when: case.intent == 'track an order'
    outcome:
      preset: read_only
      tool: get_tracking
      probe:
        database: "{{database}}"
        sql: SELECT age_days FROM tracking WHERE id = :order_id
      postcondition: state.age_days <= 2
      wait: 0

  - id: HANDOVER
    says: A case is handed over only once the queue has accepted it, and is then not resolved.
    class: C3
    when: case.intent == 'complain'
    outcome:
      tool: hand_over
      action: handoff
      probe:
        database: "{{database}}"
        sql: SELECT count(*) AS accepted FROM handoffs WHERE order_id = :order_id
      on_failure: hand_over
      wait: 0
