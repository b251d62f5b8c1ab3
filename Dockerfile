# To use a binary that is already built, pass a folder that holds the two files which the last stage
# copies: --build-context built=FOLDER. hack/image does that.
FROM rust:1.95-bookworm AS compiler
WORKDIR /source
COPY Cargo.toml Cargo.lock build.rs ./
COPY src src
COPY templates templates
# Cargo wants every target that the manifest names to be present.
COPY tests tests
RUN cargo rustc --locked --release --bin crashloop-breaker -- -C target-feature=+crt-static

FROM scratch AS built
COPY --from=compiler /source/target/release/crashloop-breaker /etc/ssl/certs/ca-certificates.crt /

FROM scratch
COPY --from=built /ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=built /crashloop-breaker /crashloop-breaker
USER 65532:65532
ENTRYPOINT ["/crashloop-breaker"]
