# Three incidents, each with one kind of right fix and several tempting wrong ones.
# prod.yaml still has the values that caused the incidents, so `lint` reports the pool and the maintenance window.
version: 1
owner: "@example/platform"
approvers: [dana]

environments:
  prod:
    helm: {chart: chart, values: prod.yaml, namespace: tickets}

permit:
  - id: pools
    resource: Deployment/*
    operation: change
    field: ["**.args[--pool-size]", "**.args[--max-overflow]"]
    bound: {min: 0}
  - id: replicas
    resource: Deployment/*
    operation: scale
    bound: {min: 2, max: 8}
  - id: maintenance-time
    resource: ConfigMap/maintenance
    operation: change
    field: [data.offset, data.period]
  - id: statement-timeout
    resource: Cluster/pg
    operation: change
    field: spec.postgresql.parameters.statement_timeout
    bound: {unit: ms, unlimited: 0, min: 5s, max: 2min}
    why: A checkout takes up to 4 s, and with no timeout one stuck query holds its locks for good.

windows:
  sale: {period: 1h, duration: 20m}

invariants:
  - id: pools-fit-postgres
    why: Under load every pod opens its pool and its overflow, and Postgres refuses logins past max_connections.
    ceiling:
      limit: {resource: Cluster/pg, field: spec.postgresql.parameters.max_connections}
      headroom: 10
      sum:
        - {resource: Deployment/*, field: "**.args[--pool-size]", times: pods, unlimited: 0}
        - {resource: Deployment/*, field: "**.args[--max-overflow]", times: pods, unlimited: -1}
  - id: pools-carry-the-sale
    why: The sale keeps 60 connections busy.
    floor:
      limit: 60
      sum: {resource: Deployment/web, field: ["**.args[--pool-size]", "**.args[--max-overflow]"], times: pods}
  - id: maintenance-between-sales
    why: Maintenance locks the seats table, and without it the table bloats.
    schedule:
      window:
        period: {resource: ConfigMap/maintenance, field: data.period}
        offset: {resource: ConfigMap/maintenance, field: data.offset}
        duration: {resource: ConfigMap/maintenance, field: data.duration}
        suspend: {resource: ConfigMap/maintenance, field: data.paused}
      avoid: sale
      every: 2h
