version: 1
environments:
  prod: {flux: clusters/prod}
permit:                    # anything not listed here is refused
  - {id: scale, resource: Deployment/*, operation: scale, bound: {min: 1, max: 12}}
invariants:                # hold for everyone, people too
  - id: db-connections
    why: Postgres refuses logins past max_connections.
    ceiling:
      limit: {resource: Cluster/tickets, field: spec.postgresql.parameters.max_connections}
      headroom: 20
      sum: {resource: Deployment/*, env: DB_POOL_SIZE, times: pods}
