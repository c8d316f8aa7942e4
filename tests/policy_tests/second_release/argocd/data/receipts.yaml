apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: receipts
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
