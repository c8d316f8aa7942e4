version: 1
tests:
  - name: 7.2.4-debian-12-r9 starts its build number again
    edit: {resource: Deployment/cache, field: "**.image", to: "images.example.com/cache:7.2.5-debian-12-r0"}
    expect: pass
  - name: but keeps its Debian
    edit: {resource: Deployment/cache, field: "**.image", to: "images.example.com/cache:7.2.5-debian-13-r0"}
    expect: fail
  - name: 0.5.2 to 0.6.0 may break
    edit: {resource: Deployment/search, field: "**.image", to: "images.example.com/search:0.6.0"}
    expect: fail
    rule: images
  - name: The tag stable gets another digest
    edit: {file: stack.yaml, replace: "stable@sha256:1111", to: "stable@sha256:2222"}
    expect: pass
  - name: A later date
    edit: {resource: Deployment/storage, field: "**.image", to: "images.example.com/storage:RELEASE.2026-05-06T07-08-09Z"}
    expect: pass
    rule: dated-images
  - name: The range 2.6.x moves
    edit: {file: Chart.yaml, field: "dependencies[mail].version", to: 2.7.x}
    expect: pass
    rule: charts
  - name: but does not widen
    edit: {file: Chart.yaml, field: "dependencies[mail].version", to: 2.x}
    expect: fail
