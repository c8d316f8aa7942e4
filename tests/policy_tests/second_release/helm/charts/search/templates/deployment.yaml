apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/config.yaml") . | sha256sum }}
    spec:
      containers:
        - name: search
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          securityContext:
            privileged: {{ .Values.debug }}
          resources:
            limits:
              memory: {{ .Values.memory }}
          volumeMounts:
            - {name: config, mountPath: /etc/search}
      volumes:
        - name: config
          configMap: {name: {{ .Release.Name }}}
