version: 1
author: "repair-agent[bot]"               # unless a test names another

tests:
  - name: The agent scales orders
    edit: {resource: Deployment/orders, field: spec.replicas, to: 6}
    expect: pass
    rule: scale
  - name: Its supplier keeps it off payments
    edit: {resource: Deployment/payments, field: spec.replicas, to: 3}
    expect: fail
    rule: agent-keeps-off-payments
  - name: and away from releases
    edit: {resource: Deployment/orders, field: "**.image", to: "images.example.com/store/orders:2.4.2"}
    expect: fail
    rule: agent-ships-no-images
  - name: The agent cannot delete the database
    edit: {resource: Cluster/orders-db, delete: true}
    expect: fail
    rule: keep-data
  - name: nor widen its own list
    edit: {file: policy/operator.yaml, replace: "max: 10", to: "max: 100"}
    expect: fail
    kind: guardrail

  - name: Another bot ships a patch
    author: "image-bot[bot]"
    edit: {resource: Deployment/orders, field: "**.image", to: "images.example.com/store/orders:2.4.2"}
    expect: pass
    rule: patch-releases
  - name: and a minor release, once it is approved
    author: "image-bot[bot]"
    approved_by: dana
    edit: {resource: Deployment/orders, field: "**.image", to: "images.example.com/store/orders:2.5.0"}
    expect: pass
    rule: minor-releases

  - name: A pool grows up to the ceiling
    edit: {resource: Deployment/orders, env: DB_POOL_SIZE, to: 30}
    expect: pass
    rule: pool-size
  - name: The ceiling holds for people too
    author: dana
    edit: {resource: Deployment/orders, env: DB_POOL_SIZE, to: 31}
    expect: fail
    rule: db-connections
  - name: unless its approver agrees
    author: dana
    approved_by: sam
    edit: {resource: Deployment/orders, env: DB_POOL_SIZE, to: 31}
    expect: pass
    rule: db-connections
