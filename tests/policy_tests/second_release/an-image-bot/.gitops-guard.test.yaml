version: 1
author: "renovate[bot]"
tests:
  - name: A patch release passes
    edit: {resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.4.1"}
    expect: pass
    rule: patch-releases
  - name: A minor release passes once it is approved
    approved_by: dana
    edit: {resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.5.0"}
    expect: pass
    rule: minor-releases
  - name: Another registry is refused
    edit: {resource: Deployment/web, field: "**.image", to: "other.example.com/web:1.4.1"}
    expect: fail
    kind: out-of-bounds
  - name: A third release in a day waits
    earlier: &two-releases
      - {ago: 5h, edit: {resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.4.1"}}
      - {ago: 1h, edit: {resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.4.2"}}
    edit: {resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.4.3"}
    expect: fail
    kind: rate
  - name: Going back does not
    earlier: *two-releases
    edit: {resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.4.1"}
    expect: pass
