# One image with all three programs. The bases are arguments, for mirrors and for the test.
ARG BUILD_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
# Kafka's TLS needs OpenSSL, which the runtime image lacks.
ENV OPENSSL_STATIC=1
RUN cargo build --release --locked --workspace --bins --features portent-forecaster/kafka-tls

FROM ${RUNTIME_IMAGE}
# The authorities that TLS trusts.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build \
    /source/target/release/coordinator \
    /source/target/release/forecaster \
    /source/target/release/worker \
    /usr/local/bin/
WORKDIR /portent
COPY experiments experiments
RUN mkdir results && chown 65532:65532 results
USER 65532:65532
CMD ["worker"]
