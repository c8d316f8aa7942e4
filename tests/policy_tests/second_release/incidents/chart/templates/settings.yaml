apiVersion: v1
kind: ConfigMap
metadata:
  name: maintenance
data:
  paused: {{ not .Values.maintenance.enabled | quote }}
  period: {{ .Values.maintenance.period | int | quote }}
  offset: {{ .Values.maintenance.offset | int | quote }}
  duration: {{ .Values.maintenance.duration | int | quote }}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: pg
spec:
  instances: 2
  storage: {size: 10Gi}
  postgresql:
    parameters:
      max_connections: {{ .Values.postgres.maxConnections | quote }}
      statement_timeout: {{ .Values.postgres.statementTimeout | quote }}
