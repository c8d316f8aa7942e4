version: 1
now: 2026-12-25T12:00:00Z
tests:
  - name: The API scales to eight
    edit: {resource: Deployment/api, field: spec.replicas, to: 8}
    expect: pass
  - name: Two edits within their bounds break the ceiling together
    edit:
      - {resource: Deployment/api, field: spec.replicas, to: 8}
      - {resource: Deployment/api, env: DB_POOL_SIZE, to: 21}
    expect: fail
    rule: db-connections
