# The deployments of `gatewright serve`, for a work pool. The worker's image holds the project in /project.
# Event resources end in the project's `name` from gatewright.yaml, here "support".
name: gatewright

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /project

definitions:
  pool: &pool
    name: gatewright
  project: &project
    prefect.resource.id: gatewright.project.support

deployments:
  - name: support-nightly
    entrypoint: gatewright.flows.gate:gate
    work_pool: *pool
    schedules: [{cron: "0 2 * * *"}]
    parameters: {candidate: production, baseline: "decision:PUT-A-DECISION-ID-HERE"}

  - name: support-changed
    entrypoint: gatewright.flows.gate:gate
    work_pool: *pool
    triggers:
      - type: event
        expect: [gatewright.agent.changed]
        match: *project
        parameters:
          candidate: "{{ event.payload.candidate }}"
          baseline: "{{ event.payload.baseline }}"

  - name: support-harvest
    entrypoint: gatewright.flows.harvest:harvest
    work_pool: *pool
    schedules: [{cron: "0 1 * * *"}]

  - name: support-curate
    entrypoint: gatewright.flows.curate:curate
    work_pool: *pool
    parameters: {dataset: support}
    triggers:
      - type: event
        expect: [gatewright.rows.waiting]
        match: *project

  - name: support-watch
    entrypoint: gatewright.flows.watch:watch
    work_pool: *pool
    schedules: [{interval: 900}]
