# The image of a session on Docker or Kubernetes. From the top of the repository:
#
#   docker build -f deploy/agent.Dockerfile -t andon-agent .
#
# Add --build-arg AGENTS="pi claude" for only some agents. A session has no privileges, so it
# can't install packages: build an image FROM this one, with the tools that your projects need.

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN make build VERSION=$VERSION

FROM node:24-bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl fd-find git less make procps python3 ripgrep \
    && rm -rf /var/lib/apt/lists/*
ARG AGENTS=all
COPY scripts/agents /tmp/agents
RUN XDG_CACHE_HOME=/opt npm_config_cache=/tmp/npm /tmp/agents $AGENTS \
    && chmod -R a+rX /opt/andon \
    && ln -s /opt/andon/agents/bin/* /usr/local/bin \
    && rm -rf /tmp/agents /tmp/npm
# A worker on Linux copies its own andon into the sandbox. A worker on macOS can't, and uses this one.
COPY --from=build /src/bin/andon /usr/local/bin/andon
USER 1000:1000
ENV LANG=C.UTF-8 SHELL=/bin/bash
