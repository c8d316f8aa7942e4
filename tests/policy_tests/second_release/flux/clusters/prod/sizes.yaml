apiVersion: v1
kind: ConfigMap
metadata:
  name: sizes
  namespace: flux-system
data:
  BOOKING_PODS: "3"
