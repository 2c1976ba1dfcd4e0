FROM python:3.15-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/ripplerank \
    && /opt/ripplerank/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.15-slim
COPY --from=build /opt/ripplerank /opt/ripplerank
RUN useradd --create-home --uid 10001 ripplerank
USER 10001
WORKDIR /home/ripplerank
ENV PATH=/opt/ripplerank/bin:$PATH \
    NUMBA_CACHE_DIR=/home/ripplerank/.kernels \
    RIPPLERANK_LOG_FORMAT=json
# A replay compiles the kernels, so that a container starts without that wait.
RUN ripplerank simulate --events 100000 | ripplerank replay - --board warm --data-dir /tmp/warm \
    && rm -r /tmp/warm
ENTRYPOINT ["ripplerank"]
CMD ["--help"]
