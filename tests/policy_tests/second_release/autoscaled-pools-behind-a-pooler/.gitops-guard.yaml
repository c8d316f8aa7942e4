version: 1
owner: "@example/platform"
approvers: [dana]

permit:
  - id: autoscaling
    resource: HorizontalPodAutoscaler/*
    operation: scale
    bound: {min: 2, max: 40}
  - id: pools
    resource: Deployment/*
    operation: change
    env: DB_POOL_SIZE
    bound: {min: 2}
  - id: pooler-size
    resource: Pooler/pg
    operation: change
    field: spec.instances
    bound: {min: 2, max: 6}

invariants:
  - id: clients-fit-the-pooler
    why: PgBouncer refuses clients past max_client_conn.
    ceiling:
      limit: {resource: Pooler/pg, field: spec.pgbouncer.parameters.max_client_conn, times: {field: spec.instances}}
      headroom: 10%
      surge: true
      sum:
        - {resource: Deployment/*, env: DB_POOL_SIZE, times: pods}
  - id: pooler-fits-postgres
    why: Postgres refuses logins past max_connections.
    ceiling:
      limit: {resource: Cluster/pg, field: spec.postgresql.parameters.max_connections}
      headroom: 20
      sum:
        - resource: Pooler/pg
          field: spec.pgbouncer.parameters.max_db_connections
          times: {field: spec.instances}
          unlimited: 0                    # to PgBouncer, 0 is no limit
