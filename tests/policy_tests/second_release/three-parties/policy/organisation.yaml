# What must stay true, whoever makes the change.
version: 1
owner: "@example/security"

forbid:
  - id: keep-data
    resource: Cluster/*
    operation: delete
    why: Deleting a database deletes customer data.

invariants:
  - id: db-connections
    why: Postgres refuses logins past max_connections.
    approvers: [sam]                      # for the night when it must be broken
    ceiling:
      limit: {resource: Cluster/orders-db, field: spec.postgresql.parameters.max_connections}
      headroom: 10
      sum:
        - {resource: Deployment/*, env: DB_POOL_SIZE, times: pods}
