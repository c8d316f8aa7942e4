version: 1
approvers: [dana]

permit:
  - id: statement-timeout
    resource: Cluster/pg
    operation: change
    field: spec.postgresql.parameters.statement_timeout
    bound: {unit: ms, any_of: [{one_of: [0]}, {min: 5s}]}
  - id: cache-size
    resource: StatefulSet/redis
    operation: change
    field: "**.containers[name=redis].args[--maxmemory]"
    bound: {max: 1gb, unlimited: 0}
