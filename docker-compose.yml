# Two replicas behind HAProxy, with PostgreSQL, Prometheus and Grafana. See docs/operations.md.
#   deploy/make-secrets.sh && docker compose up --build --detach
name: verification-oracle

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # It rotates, so that output can't fill the disk.

x-replica: &replica
  <<: *service
  build: .
  init: true  # Reaps what killed workers leave behind.
  cap_drop: [ALL]
  stop_grace_period: 40s
  environment:
    ORACLE_DATABASE_URL: postgresql://oracle:${POSTGRES_PASSWORD:?run deploy/make-secrets.sh}@postgres/oracle
    ORACLE_OPERATOR_TOKEN: ${ORACLE_OPERATOR_TOKEN:?run deploy/make-secrets.sh}
    ORACLE_BEHIND_PROXY: "1"
  networks: [default, database]
  depends_on:
    postgres: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health', timeout=4)"]
    interval: 5s
    start_period: 30s

services:
  oracle-1: *replica
  oracle-2: *replica

  proxy:
    <<: *service
    image: haproxy:3.2-alpine
    environment:
      PROXY_GRPC: :50051
      PROXY_HTTP: :8000
      REPLICA_1_GRPC: oracle-1:50051
      REPLICA_1_HTTP: oracle-1:8000
      REPLICA_2_GRPC: oracle-2:50051
      REPLICA_2_HTTP: oracle-2:8000
    volumes: ["./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8000:8000"]
    depends_on:
      oracle-1: {condition: service_healthy}
      oracle-2: {condition: service_healthy}
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "8000"]
      interval: 5s

  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: oracle
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets.sh}
    shm_size: 256m
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=oracle]
      interval: 5s
      start_period: 30s

  # Runs once, so that Prometheus holds a viewer's token and not the operator's.
  prometheus-token:
    build: .
    entrypoint: [sh, /make-token.sh, /data/viewer]
    environment:
      ORACLE_ADDRESS: oracle-1:50051
      ORACLE_TOKEN: ${ORACLE_OPERATOR_TOKEN:?run deploy/make-secrets.sh}
    volumes: ["./deploy/prometheus/make-token.sh:/make-token.sh:ro", "prometheus-token:/data"]
    depends_on:
      oracle-1: {condition: service_healthy}

  # It has no login, and metrics can tell an agent about its run, so no port is published.
  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - ./deploy/prometheus/replicas.yml:/etc/prometheus/replicas.yml:ro
      - prometheus-token:/etc/prometheus/token:ro
      - prometheus:/prometheus
    depends_on:
      prometheus-token: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 5s
      start_period: 30s

  grafana:
    <<: *service
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-secrets.sh}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/oracle.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 5s
      start_period: 60s

networks:
  database: {internal: true}

volumes:
  postgres:
  prometheus:
  prometheus-token:
  grafana:
