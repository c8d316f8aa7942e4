version: 1
owner: "@example/platform"

environments:                             # each is judged as kustomize renders it
  staging: {kustomize: overlays/staging}
  prod: {kustomize: overlays/prod}

permit:
  - id: staging-is-open
    environment: staging
    resource: [Deployment/*, ConfigMap/*]
    operation: change
  - id: scale-prod
    environment: prod
    resource: Deployment/orders
    operation: scale
    bound: {min: 3, max: 10}
    why: One pod in each of three zones; the node pool fits ten.
  - id: patch-releases
    environment: prod
    resource: Deployment/orders
    operation: image
    bound: {semver: patch}
  - id: settings
    environment: prod
    resource: ConfigMap/orders-settings   # a generated resource goes by its name without the hash
    operation: change
    field: data.QUEUE_CONSUMERS
    bound: {min: 1}

forbid:
  - id: keep-data
    resource: PersistentVolumeClaim/*
    operation: delete
    why: The claim holds the only copy of the receipts.

invariants:
  - id: queue-consumers
    why: The broker's plan allows 60 consumers in each environment.
    ceiling:
      limit: 60
      sum:
        - {resource: Deployment/orders, env: QUEUE_CONSUMERS, times: pods}
