apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: tickets
spec:
  instances: 2
  storage:
    size: 100Gi
  postgresql:
    parameters:
      max_connections: "120"
