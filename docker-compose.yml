# Put the three secrets, and your vendors' keys, into .env: docs/deployment.md shows how.
name: ai-model-hub

x-hub: &hub
  image: ai-model-hub:local
  pull_policy: never  # migrate builds it
  restart: unless-stopped
  env_file: [{path: .env, required: false}]
  environment:
    DATABASE_URL: mysql://hub:${MYSQL_PASSWORD:?set it in .env, of letters and digits}@mysql:3306/hub
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, of letters and digits}@redis:6379/0
    HUB_SECRET_KEY: ${HUB_SECRET_KEY:?set it in .env}
    HUB_DATA_DIR: /data
    OLLAMA_BASE_URL: ${OLLAMA_BASE_URL:-http://ollama:11434}
  volumes: [hub:/data]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *hub
    build:  # here only, because services that build one tag at the same time collide
      context: .
      args: {EXTRA_PACKAGES: "${HUB_EXTRA_PACKAGES:-}"}
    pull_policy: build
    command: [ai-model-hub, migrate]
    restart: "no"
    depends_on:
      mysql: {condition: service_healthy}

  web:
    <<: *hub
    command: [ai-model-hub, serve, --host, 0.0.0.0, --port, "8080", --workers, "${HUB_WORKERS:-2}", --no-migrate]
    ports: ["${HUB_PUBLISH:-127.0.0.1:8080}:8080"]
    stop_grace_period: 35s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health/ready')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *hub
    command: [celery, -A, hub, worker, --concurrency, "4"]
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, celery, -A, hub, inspect, ping]
      interval: 60s
      timeout: 20s

  beat:
    <<: *hub
    command: [celery, -A, hub, beat]
    healthcheck:  # it writes its schedule down every three minutes
      test: [CMD-SHELL, 'find "$$HUB_DATA_DIR" -maxdepth 1 -name "beat-schedule*" -mmin -10 | grep -q .']
      interval: 60s

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    environment:
      MYSQL_DATABASE: hub
      MYSQL_USER: hub
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: [mysql:/var/lib/mysql]
    healthcheck:  # over TCP, which the server that only sets up the database does not listen on
      test: [CMD-SHELL, 'MYSQL_PWD="$$MYSQL_PASSWORD" mysql -h 127.0.0.1 -P 3306 -u hub -e "SELECT 1" hub']
      interval: 5s
      start_period: 90s

  redis:  # no volume: it holds nothing that cannot be made again
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s

  ollama:
    image: ollama/ollama
    profiles: [ollama]
    restart: unless-stopped
    volumes: [ollama:/root/.ollama]
    healthcheck:
      test: [CMD, ollama, list]
      interval: 30s

volumes:
  hub:
  mysql:
  ollama:
