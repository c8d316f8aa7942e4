apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: orders-db
  namespace: store
spec:
  instances: 2
  storage:
    size: 20Gi
  postgresql:
    parameters:
      max_connections: "120"
