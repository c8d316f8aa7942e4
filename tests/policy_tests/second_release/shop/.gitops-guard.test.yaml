version: 1
now: 2026-12-25T12:00:00Z

tests:
  - name: The API scales to eight
    edit: {resource: Deployment/api, field: spec.replicas, to: 8}
    expect: pass
    rule: scale-api
  - name: but not to nine
    edit: {resource: Deployment/api, field: spec.replicas, to: 9}
    expect: fail
    rule: scale-api
  - name: The worker does not scale
    edit: {resource: Deployment/worker, field: spec.replicas, to: 3}
    expect: fail
    kind: unlisted

  - name: A pool may take all the connections that are left
    edit: {resource: Deployment/api, env: DB_POOL_SIZE, to: 40}
    expect: pass
    rule: pools
  - name: Two edits within their bounds break the ceiling together
    edit:
      - {resource: Deployment/api, field: spec.replicas, to: 8}
      - {resource: Deployment/api, env: DB_POOL_SIZE, to: 21}
    expect: fail
    rule: db-connections

  - name: The API may have more memory
    edit: {resource: Deployment/api, field: "**.limits.memory", to: 2Gi}
    expect: pass
    rule: api-memory
  - name: A patch release rolls out
    edit: {resource: Deployment/api, field: "**.image", to: "images.example.com/shop/api:3.2.1"}
    expect: pass
    rule: patch-releases
  - name: An image from elsewhere does not
    edit: {resource: Deployment/api, field: "**.image", to: "other.example.com/shop/api:3.2.1"}
    expect: fail
    rule: patch-releases

  - name: The vacuum moves to a quiet hour
    edit: {resource: CronJob/db-vacuum, field: spec.schedule, to: "0 5 * * *"}
    expect: pass
    rule: vacuum-time
  - name: but not into the batch
    edit: {resource: CronJob/db-vacuum, field: spec.schedule, to: "0 3 * * *"}
    expect: fail
    rule: vacuum-clear-of-batch

  - name: The invoices stay
    edit: {resource: PersistentVolumeClaim/invoices, delete: true}
    expect: fail
    rule: keep-data
