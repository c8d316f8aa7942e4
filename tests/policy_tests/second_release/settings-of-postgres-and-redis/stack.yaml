apiVersion: apps/v1
kind: StatefulSet
metadata: {name: redis, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: redis
          image: images.example.com/redis:7.4.1
          args: [--appendonly, "yes", --maxmemory, 64mb]
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: pg, namespace: shop}
spec:
  postgresql:
    parameters: {statement_timeout: 10s}
