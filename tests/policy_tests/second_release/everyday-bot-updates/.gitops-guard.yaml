version: 1
approvers: [dana]

permit:
  - id: images
    resource: [Deployment/*, "!Deployment/storage"]
    operation: image
    bound: {semver: [compatible, digest]}
  - id: dated-images
    resource: Deployment/storage
    operation: image
    bound: {direction: up}
  - id: charts
    file: Chart.yaml
    operation: change
    field: dependencies[*].version
    bound: {semver: compatible}
