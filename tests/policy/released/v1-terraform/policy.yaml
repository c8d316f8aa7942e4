version: 1
remote: [https://git.example.com/acme/infra]
environments:
  prod:
    - terraform: {path: infra, var_files: [infra/prod.tfvars], variables: {zones: [a, b]}, namespace: own}
    - {git: {url: "https://git.example.com/acme/infra", ref: main}, terraform: rds, namespace: rds}
windows:
  maintenance:
    days: {resource: server/orders, field: day, table: {0: sun, "01": mon}}
    from: {hour: {resource: server/orders, field: hour}, minute: 30}
    duration: 1h
