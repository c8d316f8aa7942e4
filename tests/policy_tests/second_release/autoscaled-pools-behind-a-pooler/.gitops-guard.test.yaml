version: 1
tests:
  - name: 28 pods and 7 of surge open 350 of 360
    edit: {resource: HorizontalPodAutoscaler/api, field: spec.maxReplicas, to: 28}
    expect: pass
    rule: autoscaling
  - name: Pools of 15 would open 375
    edit: {resource: Deployment/api, env: DB_POOL_SIZE, to: 15}
    expect: fail
    rule: clients-fit-the-pooler
  - name: Four poolers would open 160 of 130
    edit: {resource: Pooler/pg, field: spec.instances, to: 4}
    expect: fail
    rule: pooler-fits-postgres
  - name: A limit of 0 would let them open any number
    edit: {resource: Pooler/pg, field: spec.pgbouncer.parameters.max_db_connections, to: "0"}
    expect: fail
    rule: pooler-fits-postgres
