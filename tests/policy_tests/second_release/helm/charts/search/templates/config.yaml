apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  search.yaml: |
    cache:
      entries: {{ .Values.cacheEntries | int }}
