# Airflow, PostgreSQL, Dask and an S3 server on one machine. See docs/operations.md.
name: gazeline

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: gazeline
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?Set it in infra/.env}

x-store: &store
  <<: *s3-keys
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"
  AWS_ENDPOINT_URL: http://s3:8333

x-gazeline: &gazeline
  image: gazeline
  pull_policy: never
  restart: unless-stopped

x-airflow: &airflow
  <<: *gazeline
  environment:
    <<: *store
    AIRFLOW__API__BASE_URL: http://127.0.0.1:8080
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_SECRET:?Set it in infra/.env}
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://airflow-api:8080/execution/
    AIRFLOW__CORE__PARALLELISM: "8"
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?Set it in infra/.env}@postgres/airflow
    GAZELINE_OUT: s3://gazeline/store
    GAZELINE_SCHEDULER: tcp://dask-scheduler:8786
    GAZELINE_SOURCES: ${GAZELINE_SOURCES:-}
  volumes: [airflow:/home/gazeline/airflow]
  depends_on:
    init: { condition: service_completed_successfully }

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in infra/.env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=airflow]
      interval: 3s
      retries: 40

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -s3, -ip.bind=0.0.0.0]
    environment: *s3-keys
    volumes: [s3:/data]
    ports: [127.0.0.1:8333:8333]

  init:
    <<: *airflow
    build: { context: .., dockerfile: infra/Dockerfile }
    restart: on-failure
    command:
      - sh
      - -ec
      - |
        airflow db migrate
        python -c "import s3fs; s3fs.S3FileSystem().makedirs('gazeline', exist_ok=True)"
    depends_on:
      postgres: { condition: service_healthy }
      s3: { condition: service_started }

  airflow-api:
    <<: *airflow
    command: [airflow, api-server]
    ports: [127.0.0.1:8080:8080]

  airflow-dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]

  airflow-scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]

  dask-scheduler:
    <<: *gazeline
    command: [dask, scheduler, --no-dashboard]

  dask-worker:
    <<: *gazeline
    command: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "3", --memory-limit, 3GiB, --no-dashboard]
    environment:
      <<: *store
      POLARS_MAX_THREADS: "1"
      MALLOC_TRIM_THRESHOLD_: "134217728"
      MALLOC_MMAP_THRESHOLD_: "33554432"
    # Docker's own filter forbids the namespaces that Chromium's sandbox is made of.
    security_opt: [seccomp=unconfined, no-new-privileges]
    cap_drop: [ALL]
    cap_add: [SYS_CHROOT]
    deploy:
      replicas: ${WORKERS:-2}

volumes:
  airflow:
  postgres:
  s3:
