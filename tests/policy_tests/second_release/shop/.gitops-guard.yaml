version: 1
owner: "@example/platform"
ignore: ["**/*.md"]

permit:                                   # anything not listed here is refused
  - id: scale-api
    resource: Deployment/api
    operation: scale
    bound: {min: 2, max: 8}
    why: Two for availability; the node pool fits eight.
  - id: pools
    resource: Deployment/*
    operation: change
    env: DB_POOL_SIZE
    bound: {min: 5}
  - id: api-memory
    resource: Deployment/api
    operation: change
    field: "**.resources.limits.memory"
    bound: {min: 256Mi, max: 2Gi}
  - id: patch-releases
    resource: Deployment/*
    operation: image
    bound: {semver: patch}
  - id: vacuum-time
    resource: CronJob/db-vacuum
    operation: change
    field: [spec.schedule, spec.timeZone]

forbid:                                   # wins over every permit
  - id: keep-data
    resource: [PersistentVolumeClaim/*, Cluster/*]
    operation: delete
    why: Deleting these deletes customer data.

windows:
  nightly-batch: {cron: "0 2 * * *", duration: 2h, timezone: Europe/Amsterdam}

invariants:                               # hold for everyone, people too
  - id: db-connections
    why: Postgres refuses logins past max_connections.
    owner: "@example/dba"
    ceiling:
      limit: {resource: Cluster/pg, field: spec.postgresql.parameters.max_connections}
      headroom: 20
      sum:
        - {resource: Deployment/*, env: DB_POOL_SIZE, times: pods}
  - id: vacuum-clear-of-batch
    why: VACUUM and the batch starve each other of I/O.
    schedule:
      window: {resource: CronJob/db-vacuum, duration: 45m}
      avoid: [nightly-batch]
      every: 8d
