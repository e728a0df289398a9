# One image for the command, Dask and Airflow. From the checkout's root:
#   docker build -f infra/Dockerfile -t gazeline .
FROM python:3.14-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell fontconfig \
        fonts-liberation fonts-noto-cjk fonts-noto-color-emoji tini \
    && rm -rf /var/lib/apt/lists/*

COPY . /opt/gazeline
RUN pip install --no-cache-dir --constraint /opt/gazeline/constraints.txt \
    "/opt/gazeline[airflow,ja]" "apache-airflow[postgres]"

RUN useradd --create-home --uid 1000 gazeline
USER 1000
WORKDIR /home/gazeline
# A named volume takes the owner of the folder that it covers.
RUN mkdir airflow
ENV AIRFLOW__CORE__DAGS_FOLDER=/opt/gazeline/dags AIRFLOW__CORE__LOAD_EXAMPLES=false

# Chromium leaves children behind that someone must reap.
ENTRYPOINT ["tini", "--"]
CMD ["gazeline", "--help"]
