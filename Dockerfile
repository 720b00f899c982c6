FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /source
# The locked dependencies come first, so that a change of code reuses their layer.
COPY pyproject.toml uv.lock ./
RUN uv export --quiet --frozen --no-default-groups --no-emit-project --extra math --output-file requirements.txt \
    && uv venv /opt/oracle \
    && uv pip install --python /opt/oracle --no-cache --compile-bytecode --requirement requirements.txt
COPY . .
RUN uv pip install --python /opt/oracle --no-cache --compile-bytecode --no-deps .

FROM python:3.11-slim-bookworm
# bubblewrap confines the code that the `code` checker runs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap libseccomp2 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group oracle \
    && install --directory --owner oracle --group oracle /data
COPY --from=build /opt/oracle /opt/oracle
# These addresses are off loopback, so serving needs a certificate or ORACLE_BEHIND_PROXY=1.
ENV PATH=/opt/oracle/bin:$PATH ORACLE_DATA=/data ORACLE_LISTEN=0.0.0.0:50051 ORACLE_HTTP=0.0.0.0:8000
USER 10001:10001
VOLUME /data
EXPOSE 50051 8000
ENTRYPOINT ["oracle"]
CMD ["serve"]
