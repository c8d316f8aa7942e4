version: 1

tests:
  - name: A larger class passes
    edit: {file: infra/prod.tfvars, field: databases.orders.class, to: db.m7g.large}
    expect: pass
    rule: class
  - name: A smaller class cannot hold the pools
    edit: {file: infra/prod.tfvars, field: databases.orders.class, to: db.t4g.small}
    expect: fail
    rule: db-connections
  - name: A pool that fits passes
    edit: {resource: Deployment/api, env: DB_POOL_SIZE, to: 36}
    expect: pass
    rule: pools
  - name: The disk grows only so far
    edit: {file: infra/prod.tfvars, field: databases.orders.storage, to: 900}
    expect: fail
    rule: disk
  - name: Maintenance moves to another free hour
    edit: {resource: variable/maintenance_window, field: default, to: "sat:05:00-sat:06:00"}
    expect: pass
    rule: window
  - name: Maintenance does not move onto the invoices
    edit: {resource: variable/maintenance_window, field: default, to: "sun:03:00-sun:04:00"}
    expect: fail
    rule: maintenance-clear-of-invoices
  - name: Another user name would destroy the database
    edit: {resource: aws_db_instance/db, field: username, to: admin}
    expect: fail
    rule: keep-data
