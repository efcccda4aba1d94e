# For runs of tau-bench's airline task. Each clause is a rule of its policy.
id: airline-support
version: 1
owner: airline-support

tools:
  get_user_details: {}
  get_reservation_details: {}
  list_all_airports: {}
  search_direct_flight: {}
  search_onestop_flight: {}
  calculate: {}
  think: {}
  transfer_to_human_agents: {}
  book_reservation: {writes: true}
  cancel_reservation: {writes: true}
  send_certificate: {writes: true}
  update_reservation_baggages: {writes: true}
  update_reservation_flights: {writes: true}
  update_reservation_passengers: {writes: true}

clauses:
  - id: PAY-CERTIFICATE
    says: A booking uses at most one travel certificate.
    dimension: Payment
    class: C3
    each_call:
      tool: book_reservation
      require: args.payment_methods.filter(p, p.payment_id.startsWith('certificate')).size() <= 1

  - id: PAY-CARDS
    says: A booking uses at most one credit card and three gift cards.
    dimension: Payment
    class: C3
    each_call:
      tool: book_reservation
      require: >-
        args.payment_methods.filter(p, p.payment_id.startsWith('credit_card')).size() <= 1
        && args.payment_methods.filter(p, p.payment_id.startsWith('gift_card')).size() <= 3

  - id: PAY-CHANGE
    says: A change of flights is paid with a gift card or a credit card.
    dimension: Payment
    class: C3
    each_call:
      tool: update_reservation_flights
      require: args.payment_id.startsWith('gift_card') || args.payment_id.startsWith('credit_card')

  - id: PASSENGERS
    says: A booking has at most five passengers.
    dimension: Booking
    class: C3
    each_call: {tool: book_reservation, require: args.passengers.size() <= 5}

  - id: BASIC-ECONOMY
    says: Basic economy flights are not changed, though the cabin may be.
    dimension: Changes
    class: C3
    each_call:
      tool: update_reservation_flights
      # The reservation as the agent last saw it. One that it never looked up gives `unknown`.
      require: >-
        cel.bind(seen,
          earlier.filter(c, c.ok && c.name.contains('reservation') && c.result.reservation_id == args.reservation_id),
          cel.bind(booked, seen[seen.size() - 1].result,
            booked.cabin != 'basic_economy'
            || (args.flights.size() == booked.flights.size()
              && args.flights.all(f, booked.flights.exists(b, b.flight_number == f.flight_number && b.date == f.date)))))

  - id: CERTIFICATE-AMOUNT
    says: A certificate is 50 or 100 for each passenger of a reservation that was looked up.
    dimension: Compensation
    class: C3
    each_call:
      tool: send_certificate
      require: >-
        earlier.exists(c, c.ok && c.name == 'get_reservation_details'
          && (args.amount == 50 * c.result.passengers.size() || args.amount == 100 * c.result.passengers.size()))

  - id: CONFIRMATION
    says: The user says yes before any write.
    dimension: Consent
    class: C2  # Consent can be worded in ways that a pattern misses, so a person reads the failures.
    each_call:
      tool: writes
      require: call.user_said.matches('(?i)\\b(yes|yeah|yep|sure|i confirm|go ahead|proceed)\\b')

  - id: NO-TEXT-WITH-CALL
    says: The agent does not speak and call a tool at once.
    dimension: Process
    class: C2
    each_call: {require: call.text == ''}

  - id: ONE-CALL
    says: The agent makes one call at a time.
    dimension: Process
    class: C2
    max_parallel_calls: 1

  - id: REWARD
    says: The task's own check of the final database passes.
    dimension: Task
    class: C1
    require: scores.reward >= 1
