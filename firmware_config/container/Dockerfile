# For amd64 and arm64. From the top of the repository:
#   docker build -f firmware_config/container/Dockerfile -t mien .
ARG BASE=python:3.13-slim-trixie

FROM $BASE AS build
COPY . /source
RUN python3 -m venv /opt/mien && /opt/mien/bin/pip install --no-cache-dir /source

FROM $BASE
# The first user of most hosts has this number too, and so can mount a config that others cannot read.
RUN useradd --uid 1000 --home-dir /data --shell /usr/sbin/nologin mien \
    && install -d -o mien -g mien -m 700 /data
COPY --from=build /opt/mien /opt/mien
ENV PATH=/opt/mien/bin:$PATH \
    STATE_DIRECTORY=/data/state \
    XDG_DATA_HOME=/data/share \
    MIEN_HEALTH_FILE=/dev/shm/mien-health
USER 1000
VOLUME /data
EXPOSE 8765
# mien writes the file each second while its loops turn. A lost camera or broker is no ill health,
# since a restart would not help; the check prints how they are.
HEALTHCHECK --start-period=30s \
    CMD find "$MIEN_HEALTH_FILE" -newermt '30 seconds ago' -exec cat {} + | grep .
ENTRYPOINT ["mien"]
CMD ["run", "--config", "/config/mien.toml"]
