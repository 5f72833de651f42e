# A cluster on one machine. This runs the maritime experiment (on simulated data) into results/:
#
#   docker compose up --scale worker=4
#
# Add `--exit-code-from coordinator` to stop when the run ends. docs/cluster.md lists the variables.

x-portent: &portent
  build:
    context: .
    args:
      # The Dockerfile's defaults again, since Compose 1.29 passes an unset variable on as blank.
      BUILD_IMAGE: ${BUILD_IMAGE:-rust:1.95-bookworm}
      RUNTIME_IMAGE: ${RUNTIME_IMAGE:-debian:bookworm-slim}
  environment:
    PORTENT_REDIS: redis://redis
    PORTENT_REDIS_PASSWORD_FILE: /run/redis/password
    PORTENT_LOG_FORMAT: ${PORTENT_LOG_FORMAT:-text}
  depends_on:
    redis:
      condition: service_healthy
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  redis:
    image: ${REDIS_IMAGE:-redis:7.4-bookworm}
    user: redis
    environment:
      REDIS_PASSWORD: ${REDIS_PASSWORD:-}
    # Makes up a password unless one is given, and leaves it in a volume that the others read. It is
    # on no command line. Nothing is saved: the coordinator restores whatever Redis loses.
    entrypoint:
      - sh
      - -ec
      - |
        [ -z "$$REDIS_PASSWORD" ] || printf %s "$$REDIS_PASSWORD" > /data/password
        [ -s /data/password ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > /data/password
        exec redis-server - <<CONFIG
        user default on #$$(sha256sum < /data/password | tr -d ' -') ~* &* +@all
        maxmemory-policy noeviction
        save ""
        CONFIG
    volumes:
      - password:/data
    healthcheck:
      test: '[ "$$(REDISCLI_AUTH=$$(cat /data/password) redis-cli ping)" = PONG ]'
      interval: 2s
      retries: 15
    restart: unless-stopped
    cap_drop: [ALL]

  worker:
    <<: *portent
    command: [worker, --threads, "${PORTENT_THREADS:-1}"]
    volumes:
      - password:/run/redis:ro
    healthcheck:
      test: [CMD, worker, --health]
      interval: 5s
    restart: unless-stopped

  coordinator: &coordinator
    <<: *portent
    # Root only to become the owner of results/, so that what it writes there is yours.
    user: "0"
    cap_add: [SETUID, SETGID]
    entrypoint:
      - sh
      - -c
      - exec setpriv --reuid="$$(stat -c %u results)" --regid="$$(stat -c %g results)" --clear-groups coordinator "$$@"
      - coordinator
    command: [run, "experiments/${PORTENT_EXPERIMENT:-maritime.toml}"]
    volumes:
      - password:/run/redis:ro
      - ${PORTENT_EXPERIMENTS:-./experiments}:/portent/experiments:ro
      - ${PORTENT_RESULTS:-./results}:/portent/results
    healthcheck:
      test: [CMD, coordinator, status]
      interval: 5s
    # Time to write the tables of what has finished.
    stop_grace_period: 1m

  # Runs a tuned model from the stream `events` to the stream `forecasts`:
  #
  #   PORTENT_MODEL=./results/maritime/<run> docker compose up forecaster
  forecaster: &forecaster
    <<: *portent
    profiles: [live]
    command:
      - forecaster
      - run
      - /model/model.json
      - redis:events
      - --output=redis:forecasts
      - --metrics=0.0.0.0:9100
    volumes:
      - password:/run/redis:ro
      # The folder and not the file, so that a new model.json is seen.
      - ${PORTENT_MODEL:-./results/model}:/model:ro
    ports:
      - 127.0.0.1:${PORTENT_METRICS_PORT:-9100}:9100
    healthcheck:
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/9100 && printf 'GET /health HTTP/1.0\r\n\r\n' >&3 && grep -q '^HTTP/1.. 200' <&3
      interval: 5s
    restart: unless-stopped
    # Time for the rules' last notices and a checkpoint.
    stop_grace_period: 30s

  # The whole loop: this keeps results/store up to date, from results/history.csv and the recording
  # of the forecaster below. docs/adapting.md has the steps.
  #
  #   docker compose --profile adapt up worker adapter recorder
  adapter:
    <<: *coordinator
    profiles: [adapt]
    command:
      - adapt
      - experiments/${PORTENT_EXPERIMENT:-drift.toml}
      - --store=results/store
      - --data=results/history.csv
      - --data=results/recorded
    restart: unless-stopped

  # Follows the store, from the stream `events` to the stream `forecasts`, and records the events.
  recorder:
    <<: *forecaster
    profiles: [adapt]
    user: "0"
    cap_add: [SETUID, SETGID]
    entrypoint:
      - sh
      - -c
      - |
        until [ -e results/store/model.json ]; do sleep 1; done
        exec setpriv --reuid="$$(stat -c %u results)" --regid="$$(stat -c %g results)" --clear-groups "$$0" "$$@"
      - forecaster
    command:
      - run
      - results/store/model.json
      - redis:events
      - --output=redis:forecasts
      - --metrics=0.0.0.0:9100
      - --record=results/recorded
      - --keep=${PORTENT_KEEP:-26w}
    volumes:
      - password:/run/redis:ro
      - ${PORTENT_RESULTS:-./results}:/portent/results

  # The same as `forecaster` between the Kafka topics `events` and `forecasts`, with a broker on 127.0.0.1:9092:
  #
  #   PORTENT_MODEL=./results/maritime/<run> docker compose --profile kafka up \
  #     --scale kafka-forecaster=2 kafka-forecaster
  kafka-forecaster:
    <<: *forecaster
    profiles: [kafka]
    command:
      - forecaster
      - run
      - /model/model.json
      - kafka:events
      - --output=kafka:forecasts
      - --metrics=0.0.0.0:9100
    environment:
      PORTENT_KAFKA: kafka:19092
      PORTENT_LOG_FORMAT: ${PORTENT_LOG_FORMAT:-text}
    depends_on: [kafka]
    volumes:
      - ${PORTENT_MODEL:-./results/model}:/model:ro
    # Each gets a port of its own, which `docker compose ps` shows.
    ports:
      - 127.0.0.1::9100

  # One node without TLS or passwords, for trying things out. It makes a topic at its first message.
  kafka:
    image: ${KAFKA_IMAGE:-apache/kafka:4.0.0}
    profiles: [kafka]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:${PORTENT_KAFKA_PORT:-9092}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_NUM_PARTITIONS: ${PORTENT_KAFKA_PARTITIONS:-4}
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    ports:
      - 127.0.0.1:${PORTENT_KAFKA_PORT:-9092}:9092
    restart: unless-stopped
    cap_drop: [ALL]

volumes:
  password:
  kafka:
