# Kafka, Redis, the workers and the API, published on this machine's loopback only.
# Anyone who reaches the API may read the viral lists. The susceptible list, sending events and
# exclusions need tokens: set RIPPLERANK_READ_TOKEN, _WRITE_TOKEN or _ADMIN_TOKEN, or put them in .env.
name: ripplerank

x-ripplerank: &ripplerank
  build: .
  restart: unless-stopped # a worker exits on any fault, and counts on being started again
  stop_grace_period: 60s
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}

x-servers: &servers
  RIPPLERANK_KAFKA: kafka:19092
  RIPPLERANK_REDIS: redis://redis:6379

x-worker: &worker
  <<: *ripplerank
  environment:
    <<: *servers
    RIPPLERANK_METRICS_PORT: "9100"
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9100/metrics')"]
    interval: 10s
    start_period: 30s

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]
      interval: 15s
      timeout: 15s
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  ingest:
    <<: *worker
    command: [worker, --role, ingest]

  scorer:
    <<: *worker
    command: [worker, --role, scorer]

  api:
    <<: *ripplerank
    command: [api, --public-read]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *servers
      RIPPLERANK_HOST: 0.0.0.0
      RIPPLERANK_PORT: "8000"
      RIPPLERANK_READ_TOKEN: ${RIPPLERANK_READ_TOKEN:-}
      RIPPLERANK_WRITE_TOKEN: ${RIPPLERANK_WRITE_TOKEN:-}
      RIPPLERANK_ADMIN_TOKEN: ${RIPPLERANK_ADMIN_TOKEN:-}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

volumes:
  kafka:
  redis:
