version: 1

tests:
  - name: A parameter scales the booking service
    edit: {resource: Application/booking, field: "spec.source.helm.parameters[pods].value", to: "7"}
    expect: pass
    rule: scale
  - name: An eighth pod would need more connections than there are
    edit: {resource: Application/booking, field: "spec.source.helm.parameters[pods].value", to: "8"}
    expect: fail
    rule: db-connections
  - name: A values file puts the pods on the host's network
    edit: {file: values/booking.yaml, field: hostNetwork, to: true}
    expect: fail
    rule: no-host-network
  - name: Another namespace is another database, and the old one is deleted
    edit: {resource: Application/data, field: spec.destination.namespace, to: shop}
    expect: fail
    rule: keep-data
  - name: A values file raises the pool
    edit: {file: values/booking.yaml, field: connections, to: 20}
    expect: pass
    rule: pools
  - name: A venue gets another name, and its gate follows
    edit: {resource: ApplicationSet/venues, field: "spec.generators[0].list.elements[1].venue", to: theatre}
    expect: pass
    rule: venues
