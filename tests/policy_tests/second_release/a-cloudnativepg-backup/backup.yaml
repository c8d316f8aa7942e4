apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: pg, namespace: shop}
spec:
  schedule: "0 0 2 * * *"
  cluster: {name: pg}
