version: 1
approvers: [dana]

permit:
  - {id: workloads, resource: [Deployment/*, PodDisruptionBudget/*], operation: change}

invariants:
  - id: no-latest
    why: Two pods of one Deployment could run different code.
    require: {resource: "*/*", field: "**.image", optional: true, bound: {not: {matches: "(.*:)?latest"}}}
  - id: request-within-limit
    why: The API server refuses it, and the sync stalls.
    cel:
      resource: Deployment/*
      expression: |
        object.spec.template.spec.containers.all(c,
          c.?resources.?requests.orValue({}).all(name, request,
            !quantity(request).isGreaterThan(quantity(c.resources.?limits[?name].orValue(request)))))
      message: a request is above its limit
  - id: room-to-drain
    why: With no more pods than the budget keeps, a node can never be drained.
    cel:
      resource: Deployment/*
      with: {budgets: {resource: PodDisruptionBudget/*}}
      expression: |
        budgets.all(b, b.metadata.name != object.metadata.name
          || b.metadata.?namespace != object.metadata.?namespace
          || object.spec.?replicas.orValue(1) > b.spec.?minAvailable.orValue(0))
      message: it needs more replicas than its budget's minAvailable
