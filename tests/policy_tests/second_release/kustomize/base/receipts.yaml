apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: receipts
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 20Gi
