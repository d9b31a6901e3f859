FROM python:3.12-slim-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends gcc libmariadb-dev pkg-config
RUN python -m venv /opt/hub
COPY requirements.txt .
# More packages, with spaces between them, such as the one that HUB_STORAGE needs.
ARG EXTRA_PACKAGES=""
RUN /opt/hub/bin/pip install --no-cache-dir -r requirements.txt $EXTRA_PACKAGES
COPY . /source
RUN /opt/hub/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.12-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends libmariadb3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /data hub
COPY --from=build /opt/hub /opt/hub
ENV PATH=/opt/hub/bin:$PATH HUB_DATA_DIR=/data PYTHONUNBUFFERED=1
USER hub
WORKDIR /data
EXPOSE 8080
CMD ["ai-model-hub", "serve", "--host", "0.0.0.0"]
