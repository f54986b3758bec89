# Temporal on PostgreSQL, its web UI and one tfwave worker. docs/runtime.md lists the variables to set.
name: tfwave

x-admin-job: &admin-job
  image: temporalio/admin-tools:1.31.0
  entrypoint: [/bin/sh, -euc]
  restart: on-failure:5

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 2s
      retries: 60

  schema:
    <<: *admin-job
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SQL_PASSWORD: *password
    command:
      - |
        migrate() {
          sql="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $$1"
          $$sql create
          $$sql setup-schema -v 0.0
          $$sql update-schema -d /etc/temporal/schema/postgresql/v12/$$2/versioned
        }
        migrate temporal temporal
        migrate temporal_visibility visibility

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs:
      - { source: dynamic, target: /etc/temporal/dynamic.yaml }
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60

  namespace:
    <<: *admin-job
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - |
        for attempt in $$(seq 60); do
          temporal operator namespace describe --namespace default && exit 0
          temporal operator namespace create --namespace default --retention 3650d || true
          sleep 2
        done
        exit 1

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      # Terminating or resetting a campaign here would pass by its gates.
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports: ["127.0.0.1:8080:8080"]

  worker:
    build:
      context: .
      args:
        WORKER_UID: ${WORKER_UID:-1000}
    restart: unless-stopped
    # Reaps the applies, which run detached from the worker.
    init: true
    stop_grace_period: 45s
    depends_on:
      namespace: { condition: service_completed_successfully }
    env_file:
      - { path: worker.env, required: false }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TFWAVE_ALLOWED_SIGNERS: /etc/tfwave/allowed_signers
      TFWAVE_REPOSITORIES: &repository ${TFWAVE_REPOSITORY:?give the absolute path of the Terraform repository}
    volumes:
      - home:/var/lib/tfwave
      # A campaign names its repository by path, so the worker sees it where the operator does.
      - { type: bind, source: *repository, target: *repository }
      - type: bind
        source: ${TFWAVE_ALLOWED_SIGNERS:?give the path of the allowed-signers file}
        target: /etc/tfwave/allowed_signers
        read_only: true

configs:
  dynamic:
    content: |
      system.forceSearchAttributesCacheRefreshOnRead:
        - value: true

volumes:
  postgres:
  home:
