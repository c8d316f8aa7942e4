version: 1
tests:
  - name: Production follows
    edit: {environment: prod, resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.5.0"}
    expect: pass
    rule: promote
  - name: Both at once is refused
    edit:
      - {environment: staging, resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.6.0"}
      - {environment: prod, resource: Deployment/web, field: "**.image", to: "images.example.com/web:1.6.0"}
    expect: fail
    rule: promote
