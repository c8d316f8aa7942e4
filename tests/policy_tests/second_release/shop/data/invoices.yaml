apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: invoices
  namespace: shop
spec:
  accessModes:
    - ReadWriteMany
  resources:
    requests:
      storage: 10Gi
