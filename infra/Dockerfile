# A Prefect worker for one project. Build it in the project's folder:
#   docker build --file Dockerfile --build-arg GATEWRIGHT_PACKAGE=<what pip installs> .
# Set `store` in gatewright.yaml, or the work store lives only as long as the container.
FROM python:3.12-slim

ARG GATEWRIGHT_PACKAGE
ENV DO_NOT_TRACK=1 HF_HUB_DISABLE_TELEMETRY=1 \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS=false

RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir "$GATEWRIGHT_PACKAGE" \
    && useradd --create-home gatewright && install --directory --owner gatewright /project
USER gatewright

# Fetch the name model now, so that no flow run needs Hugging Face.
WORKDIR /home/gatewright
RUN echo '{"query": "I am Ada Lovelace."}' > one.jsonl && GATEWRIGHT_REDACTION_KEY=build gatewright redact one.jsonl

WORKDIR /project
COPY --chown=gatewright . .
# The project's own work store holds a key and stored trials. They do not belong in an image: keep it in .dockerignore.
RUN test ! -e .gatewright

CMD ["prefect", "worker", "start", "--pool", "gatewright", "--type", "process"]
