# For the Dask Kubernetes operator. Put your own build of infra/Dockerfile in place of
# `gazeline:0.1.0`, and your AWS_* variables in the Secret `gazeline-store`.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: gazeline
spec:
  scheduler:
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true }
      containers:
        - name: scheduler
          image: gazeline:0.1.0
          args: [dask, scheduler, --no-dashboard]
          ports:
            - { name: tcp-comm, containerPort: 8786, protocol: TCP }
            - { name: http-dashboard, containerPort: 8787, protocol: TCP }
          readinessProbe:
            httpGet: { port: http-dashboard, path: /health }
          resources:
            requests: { cpu: "1", memory: 1Gi }
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: gazeline
        dask.org/component: scheduler
      ports:
        - { name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP }
        - { name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP }
  worker:
    replicas: 8
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true }
      containers:
        - name: worker
          image: gazeline:0.1.0
          # Without --memory-limit, Dask would take only its threads' share of the node's cores.
          args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "3", --memory-limit, 3GiB, --no-dashboard]
          env:
            - { name: POLARS_MAX_THREADS, value: "1" }
            - { name: MALLOC_TRIM_THRESHOLD_, value: "134217728" }
            - { name: MALLOC_MMAP_THRESHOLD_, value: "33554432" }
          envFrom:
            - secretRef: { name: gazeline-store }
          securityContext:
            allowPrivilegeEscalation: false
            # The runtime's own filter forbids the namespaces that Chromium's sandbox is made of.
            seccompProfile: { type: Unconfined }
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 3Gi }
---
# Whoever reaches a Dask scheduler can run code on it. Label Airflow's pods `gazeline/driver`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gazeline-dask
spec:
  podSelector:
    matchLabels: { dask.org/cluster-name: gazeline }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { dask.org/cluster-name: gazeline }
        - podSelector:
            matchExpressions: [{ key: gazeline/driver, operator: Exists }]
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: dask-operator }
