version: 1
owner: "@example/platform"
people: [dana]
approvers: [dana]

environments:
  prod:                                   # one environment, so that an invariant sees Flux and Terraform
    - flux: clusters/prod
    - terraform: {path: infra, var_files: [infra/prod.tfvars]}

permit:
  - {id: pools, resource: Deployment/*, operation: change, env: DB_POOL_SIZE, bound: {min: 2}}
  - {id: class, resource: aws_db_instance/*, operation: change, field: instance_class}
  - {id: disk, resource: aws_db_instance/*, operation: change, field: allocated_storage, bound: {direction: up, max: 500}}
  - {id: window, resource: aws_db_instance/*, operation: change, field: maintenance_window}

forbid:
  - id: keep-data
    resource: aws_db_instance/*
    operation: delete
    why: These hold the orders.

invariants:
  - id: db-connections
    why: Postgres refuses logins past max_connections.
    ceiling:
      limit:
        resource: 'aws_db_instance/db["orders"]'
        field: instance_class
        # Upper bounds from each class's memory. Put in what SHOW max_connections says.
        table: {db.t4g.small: 225, db.t4g.medium: 450, db.m7g.large: 901}
      headroom: 20%
      sum: {resource: Deployment/*, env: DB_POOL_SIZE, times: pods}
  - id: maintenance-clear-of-invoices
    why: Maintenance restarts the database, and the invoices would be sent twice.
    schedule:
      window: {range: {resource: aws_db_instance/*, field: maintenance_window}}
      avoid: {resource: CronJob/invoices, duration: 2h}
