version: 1
tests:
  - name: Another tag passes
    edit: {resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.4.1"}
    expect: pass
  - name: No tag is latest
    edit: {resource: Deployment/web, field: "**.image", to: images.example.com/web}
    expect: fail
    rule: no-latest
  - name: A request may reach its limit
    edit: {resource: Deployment/web, field: "**.requests.memory", to: 0.5Gi}
    expect: pass
  - name: but not pass it
    edit: {resource: Deployment/web, field: "**.requests.memory", to: 1Gi}
    expect: fail
    rule: request-within-limit
  - name: Two replicas leave no room
    edit: {resource: Deployment/web, field: spec.replicas, to: 2}
    expect: fail
    rule: room-to-drain
  - name: Nor does a budget of three
    edit: {resource: PodDisruptionBudget/web, field: spec.minAvailable, to: 3}
    expect: fail
    rule: room-to-drain
