version: 1
owner: "@example/platform"
people: [dana]
approvers: [dana]

repository: https://git.example.com/tickets/fleet
environments:
  prod: {argocd: root.yaml}

permit:
  # These permits name the rendered Deployments. They allow any edit that has no other effect.
  - {id: scale, resource: Deployment/*, operation: scale, bound: {min: 1, max: 12}}
  - {id: pools, resource: Deployment/*, operation: change, env: DB_POOL_SIZE, bound: {min: 2}}
  # This permit names the edit itself, so the effects of that edit need no permit.
  - id: venues
    resource: ApplicationSet/venues
    operation: change
    field: spec.generators[*].list.elements[*].venue

forbid:                                   # applies to edits and to their effects, and wins over every permit
  - id: keep-data
    resource: [PersistentVolumeClaim/*, Cluster/*]
    operation: delete
    why: These hold the tickets that were sold.
  - id: no-host-network
    resource: "*/*"
    field: "**.spec.hostNetwork"
    why: A pod on the host's network is past every NetworkPolicy.

invariants:
  - id: db-connections
    why: Postgres refuses logins past max_connections.
    ceiling:
      limit: {resource: Cluster/tickets, field: spec.postgresql.parameters.max_connections}
      headroom: 20
      sum: {resource: Deployment/*, env: DB_POOL_SIZE, times: pods}
