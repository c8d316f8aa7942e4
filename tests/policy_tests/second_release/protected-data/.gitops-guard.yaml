version: 1
owner: "@example/platform"
approvers: [dana]

permit:
  - id: storage-grows
    resource: PersistentVolumeClaim/*
    operation: change
    field: spec.resources.requests.storage
    bound: {direction: up, max: 500Gi}
  - id: housekeeping
    namespace: reports
    resource: [CronJob/*, Job/*, ConfigMap/*, PersistentVolumeClaim/*]
    operation: [create, delete, move]

forbid:
  - id: keep-data
    resource: [PersistentVolumeClaim/*, StatefulSet/*, Namespace/*]
    operation: [delete, move]
    approvers: [dana]
    why: Pruning these deletes customer data.

invariants:
  - id: volumes-outlive-claims
    why: With Delete, the disk goes when its claim does.
    require: {resource: StorageClass/*, field: reclaimPolicy, bound: {one_of: [Retain]}}
