{{- range $name, $role := .Values.roles }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  replicas: {{ $role.replicas }}
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
    spec:
      containers:
        - name: app
          image: {{ $.Values.image }}
          args:
            - {{ $name }}
            - --pool-size={{ $role.poolSize }}
            - --max-overflow={{ $role.maxOverflow }}
{{- end }}
