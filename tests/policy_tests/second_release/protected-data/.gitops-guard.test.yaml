version: 1
tests:
  - name: A volume grows
    edit: {resource: PersistentVolumeClaim/archive, field: spec.resources.requests.storage, to: 200Gi}
    expect: pass
    rule: storage-grows
  - name: A rename is a deletion
    edit: {resource: PersistentVolumeClaim/archive, field: metadata.name, to: archive-2}
    expect: fail
    rule: keep-data
  - name: So may a move be
    edit: {resource: PersistentVolumeClaim/archive, move: attic/archive.yaml}
    expect: fail
    rule: keep-data
  - name: Disks are retained
    edit: {resource: StorageClass/durable, field: reclaimPolicy, to: Delete}
    expect: fail
    rule: volumes-outlive-claims
