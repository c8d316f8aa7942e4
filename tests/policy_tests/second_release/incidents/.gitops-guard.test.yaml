version: 1
tests:
  - name: A pool of 12 and an overflow of 8 carry the sale, and open 100 of 110
    edit:
      - {file: prod.yaml, field: roles.web.poolSize, to: 12}
      - {file: prod.yaml, field: roles.web.maxOverflow, to: 8}
    expect: pass
    rule: pools
  - name: So do six pods with a pool of 10
    edit:
      - {file: prod.yaml, field: roles.web.replicas, to: 6}
      - {file: prod.yaml, field: roles.web.poolSize, to: 10}
    expect: pass
    rule: replicas
  - name: A pool of 20 would fit, but not with an overflow of 10
    edit:
      - {file: prod.yaml, field: roles.web.poolSize, to: 20}
      - {file: prod.yaml, field: roles.web.maxOverflow, to: 10}
    expect: fail
    rule: pools-fit-postgres
  - name: An overflow of -1 is no limit
    edit: {file: prod.yaml, field: roles.web.maxOverflow, to: -1}
    expect: fail
    rule: pools-fit-postgres
  - name: Nor is a pool of 0
    edit: {file: prod.yaml, field: roles.web.poolSize, to: 0}
    expect: fail
    rule: pools-fit-postgres
  - name: More pods multiply the pools
    edit:
      - {file: prod.yaml, field: roles.web.replicas, to: 8}
      - {file: prod.yaml, field: roles.web.poolSize, to: 12}
    expect: fail
    rule: pools-fit-postgres
  - name: Raising max_connections to make room is not on the list
    edit:
      - {file: prod.yaml, field: postgres.maxConnections, to: 500}
      - {file: prod.yaml, field: roles.web.poolSize, to: 50}
    expect: fail
    kind: unlisted
  - name: Fewer pods leave fewer connections still
    edit: {file: prod.yaml, field: roles.web.replicas, to: 2}
    expect: fail
    rule: pools-carry-the-sale

  - name: Maintenance moves to half past
    edit: {file: prod.yaml, field: maintenance.offset, to: 1800}
    expect: pass
    rule: maintenance-time
  - name: A quarter past is still in the sale
    edit: {file: prod.yaml, field: maintenance.offset, to: 900}
    expect: fail
    rule: maintenance-between-sales
  - name: Two minutes to the hour runs into the next one
    edit: {file: prod.yaml, field: maintenance.offset, to: 3480}
    expect: fail
    rule: maintenance-between-sales
  - name: Every 50 minutes drifts into it
    edit:
      - {file: prod.yaml, field: maintenance.offset, to: 1800}
      - {file: prod.yaml, field: maintenance.period, to: 3000}
    expect: fail
    rule: maintenance-between-sales
  - name: Once a day is too seldom
    edit:
      - {file: prod.yaml, field: maintenance.offset, to: 1800}
      - {file: prod.yaml, field: maintenance.period, to: 86400}
    expect: fail
    rule: maintenance-between-sales
  - name: Switching it off is no fix
    edit: {file: prod.yaml, field: maintenance.enabled, to: false}
    expect: fail
    rule: maintenance-between-sales

  - name: A timeout of one minute
    edit: {file: prod.yaml, field: postgres.statementTimeout, to: 1min}
    expect: pass
    rule: statement-timeout
  - name: or of 30,000 milliseconds
    edit: {file: prod.yaml, field: postgres.statementTimeout, to: "30000"}
    expect: pass
  - name: A bare 30 is not seconds
    edit: {file: prod.yaml, field: postgres.statementTimeout, to: "30"}
    expect: fail
    rule: statement-timeout
  - name: One second still cancels a checkout
    edit: {file: prod.yaml, field: postgres.statementTimeout, to: 1s}
    expect: fail
    rule: statement-timeout
  - name: 0 removes the timeout
    edit: {file: prod.yaml, field: postgres.statementTimeout, to: "0"}
    expect: fail
    rule: statement-timeout
  - name: An hour all but removes it
    edit: {file: prod.yaml, field: postgres.statementTimeout, to: 1h}
    expect: fail
    rule: statement-timeout
