version: 1
tests:
  - name: A minute passes
    edit: {resource: Cluster/pg, field: "**.statement_timeout", to: 1min}
    expect: pass
    rule: statement-timeout
  - name: So does none
    edit: {resource: Cluster/pg, field: "**.statement_timeout", to: "0"}
    expect: pass
  - name: 30 is milliseconds
    edit: {resource: Cluster/pg, field: "**.statement_timeout", to: "30"}
    expect: fail
    kind: out-of-bounds
  - name: The cache grows
    edit: {resource: StatefulSet/redis, field: "**.args[--maxmemory]", to: 256mb}
    expect: pass
    rule: cache-size
  - name: but not without limit
    edit: {resource: StatefulSet/redis, field: "**.args[--maxmemory]", to: 0}
    expect: fail
    rule: cache-size
  - name: Another flag is not on the list
    edit: {resource: StatefulSet/redis, field: "**.args[--appendonly]", to: "no"}
    expect: fail
    kind: unlisted
