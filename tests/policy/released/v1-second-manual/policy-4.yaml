version: 1
invariants:
  - id: has-a-budget
    why: A drain could take all its pods at once.
    cel:
      resource: Deployment/*
      with: {budgets: {resource: PodDisruptionBudget/*}}
      expression: budgets.exists(b, b.metadata.name == object.metadata.name)
      message: it needs a PodDisruptionBudget of its own name
