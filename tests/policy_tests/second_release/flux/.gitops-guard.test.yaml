version: 1

tests:
  - name: A variable scales the booking service
    edit: {file: clusters/prod/sizes.yaml, field: data.BOOKING_PODS, to: "8"}
    expect: pass
    rule: scale
  - name: A ninth pod would need more connections than there are
    edit: {file: clusters/prod/sizes.yaml, field: data.BOOKING_PODS, to: "9"}
    expect: fail
    rule: db-connections
  - name: A value of the release puts its pods on the host's network
    edit: {resource: HelmRelease/booking, field: spec.values.hostNetwork, to: true}
    expect: fail
    rule: no-host-network
  - name: The mailer takes a minor release of its chart
    edit: {resource: HelmRelease/mailer, field: spec.chart.spec.version, to: 5.3.0}
    expect: pass
    rule: chart-releases
  - name: Another namespace is another database, and the old one is deleted
    edit: {resource: Kustomization/booking, field: spec.targetNamespace, to: shop}
    expect: fail
    rule: keep-data
  - name: A value of the release raises the pool
    edit: {resource: HelmRelease/booking, field: spec.values.connections, to: 20}
    expect: pass
    rule: pools
