# From the project's root:
#   docker build --file deploy/Dockerfile --tag weblinker .
#   docker run --publish 8000:8000 --volume "$PWD/infostructures:/srv/infostructures:ro" weblinker
# A base outside that directory needs a volume too, at the same relative place.
FROM python:3.13-slim

# git says what is private in a base that is the root of a repository.
RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /src/
COPY core /src/core
COPY resolver /src/resolver
COPY robot /src/robot
COPY console /src/console
RUN pip install --no-cache-dir /src

ENV LRN_DIR=/srv/infostructures
USER nobody
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/lrn/-/health')"]
CMD ["lrn", "serve", "--bind", "0.0.0.0:8000"]
