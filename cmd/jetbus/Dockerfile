# From the repository's root: docker build -f cmd/jetbus/Dockerfile -t jetbus .

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make install DESTDIR=/image && mkdir /image/data /image/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/usr /usr
COPY --from=build --chown=65532:65532 /image/data /data
COPY --from=build --chown=65532:65532 /image/tmp /tmp
USER 65532:65532
# Other machines can reach these addresses, so serve wants --users or --allow-anonymous.
ENV JETBUS_DATA=/data JETBUS_AMQP=:5672 JETBUS_STOMP=:61613 JETBUS_HTTP=:5300 JETBUS_LOG_FORMAT=json
VOLUME /data
EXPOSE 5672 61613 5300
ENTRYPOINT ["/usr/local/bin/jetbus"]
CMD ["serve"]
