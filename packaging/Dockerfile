# From the root of a clone: docker build -f packaging/Dockerfile -t sorrel .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w" -o /image/usr/bin/ ./cmd/sorrel \
 && for role in server sentinel cli check-aof check-rdb; do ln -s sorrel /image/usr/bin/redis-$role; done \
 && mkdir -p /state/data

FROM scratch
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /state/ /
ENV PATH=/usr/bin
USER 65532:65532
WORKDIR /data
VOLUME /data
EXPOSE 6379
# Protected mode stays on. A published port is open to the whole network, so
# clients outside the container are refused until there is a password.
ENTRYPOINT ["sorrel"]
