version: 1
now: 2026-12-24T10:00:00Z
tests:
  - name: A release waits
    edit: &release {resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.4.1"}
    expect: fail
    rule: holiday-freeze
  - name: unless the on-call engineer approves
    approved_by: sam
    edit: *release
    expect: pass
  - name: or the holidays are over
    now: 2027-01-04T00:00:00+01:00
    edit: *release
    expect: pass
    rule: releases
  - name: Scaling stays open
    edit: {resource: Deployment/web, field: spec.replicas, to: 12}
    expect: pass
    rule: scale
