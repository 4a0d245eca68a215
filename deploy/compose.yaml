# Two cores on PostgreSQL behind nginx, and a worker. docs/guides/deploy.md has the steps.
name: andon

x-andon: &andon
  image: andon
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-core: &core
  <<: *andon
  command: [serve, --listen=0.0.0.0:7420, --behind-proxy, "--url=https://${ANDON_HOST:?the name that people will use}", --no-worker, --log-format=json]
  environment:
    ANDON_DATABASE: postgres://andon:${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}@postgres/andon
    ANDON_OPERATOR_TOKEN: ${ANDON_OPERATOR_TOKEN:?make one with openssl rand -hex 24}
  read_only: true
  tmpfs: ["/data:uid=1000,gid=1000,mode=700"] # all lasting state is in the database
  networks: [store, cores]
  depends_on: [postgres]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: andon
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [store]

  core-1: *core
  core-2: *core

  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports: ["443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./tls:/etc/nginx/tls:ro
    networks:
      cores:
      default: { aliases: ["${ANDON_HOST:?}"] }
    # nginx resolves the cores' addresses only when it starts.
    depends_on:
      core-1: { condition: service_started, restart: true }
      core-2: { condition: service_started, restart: true }

  # The worker is in a profile because its token can be created only after the cores are up.
  worker:
    <<: *andon
    profiles: [worker]
    command: [worker, "--core=https://${ANDON_HOST:?}", --name=compose, --log-format=json]
    environment:
      ANDON_TOKEN: ${ANDON_WORKER_TOKEN:-}
      ANDON_CA: /etc/andon/cert.pem
    volumes:
      - worker:/data
      - ./tls/cert.pem:/etc/andon/cert.pem:ro
    depends_on: [nginx]

# Sessions run on the worker's network, which can reach neither the database nor a core's plain HTTP port.
networks:
  store: { internal: true }
  cores: { internal: true }

volumes:
  postgres:
  worker:
