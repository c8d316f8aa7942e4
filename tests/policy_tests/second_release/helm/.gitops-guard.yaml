version: 1
owner: "@example/platform"

environments:                             # each is judged as helm renders it
  staging:
    helm: {chart: charts/search, values: [values/staging.yaml], release: search, namespace: search-staging}
  prod:
    helm: {chart: charts/search, values: [values/prod.yaml], release: search, namespace: search}

permit:                                   # rows name what is deployed, not the values that lead to it
  - id: scale
    resource: Deployment/search
    operation: scale
    bound: {min: 1, max: 6}
  - id: minor-releases
    resource: Deployment/search
    operation: image
    bound: {semver: minor}
  - id: memory
    resource: Deployment/search
    operation: change
    field: "**.resources.limits.memory"
    bound: {min: 256Mi, max: 4Gi}
  - id: cache-size
    resource: ConfigMap/search
    operation: change
    field: data["search.yaml"].cache.entries
    bound: {min: 1000, max: 100000}

forbid:
  - id: no-privilege
    resource: Deployment/*
    field: "**.securityContext"
    why: A privileged container is root on its node.

invariants:
  - id: memory-quota
    environment: prod
    why: Past the namespace's quota, new pods do not start.
    ceiling:
      limit: 8Gi
      sum:
        - {resource: Deployment/*, field: "**.resources.limits.memory", times: pods}
