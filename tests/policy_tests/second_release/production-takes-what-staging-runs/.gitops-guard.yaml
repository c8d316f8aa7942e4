version: 1
approvers: [dana]

environments:
  staging: {files: staging/**}
  prod: {files: prod/**}

permit:
  - id: try-out
    environment: staging
    resource: Deployment/*
    operation: image
  - id: promote
    environment: prod
    resource: Deployment/*
    operation: image
    bound: {promoted_from: {environment: staging}}
