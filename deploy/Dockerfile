# The image of a core or a worker. From the top of the repository:
#
#   docker build -f deploy/Dockerfile -t andon .

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN make build VERSION=$VERSION

FROM debian:12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini tmux \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --home-dir /data --shell /bin/bash andon \
    && install -d -o andon -g andon -m 700 /data
COPY --from=build /src/bin/andon /usr/local/bin/andon
USER 1000:1000
ENV HOME=/data ANDON_DATA=/data/andon LANG=C.UTF-8
WORKDIR /data
EXPOSE 7420
# tmux servers outlive the command that starts them, and tini reaps them.
ENTRYPOINT ["tini", "--", "andon"]
CMD ["serve"]
