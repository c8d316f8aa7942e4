apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: durable}
provisioner: disks.example.com
reclaimPolicy: Retain
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: archive, namespace: reports}
spec:
  storageClassName: durable
  resources:
    requests:
      storage: 100Gi
