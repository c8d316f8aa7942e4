apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: pg
  namespace: shop
spec:
  instances: 2
  storage:
    size: 100Gi
  postgresql:
    parameters:
      max_connections: "200"
      shared_buffers: 1GB
