version: 1

tests:                                    # an edit goes to a source file, and is judged by what it renders
  - name: Production scales to seven
    edit: {resource: Deployment/orders, environment: prod, field: spec.replicas, to: 7}
    expect: pass
    rule: scale-prod
  - name: An eighth pod would open too many consumers
    edit: {resource: Deployment/orders, environment: prod, field: spec.replicas, to: 8}
    expect: fail
    rule: queue-consumers

  - name: Staging takes any release
    edit: {file: overlays/staging/kustomization.yaml, field: "images[*].newTag", to: 3.0.0}
    expect: pass
    rule: staging-is-open
  - name: Production takes only a patch
    edit: {file: overlays/prod/kustomization.yaml, field: "images[*].newTag", to: 2.5.0}
    expect: fail
    rule: patch-releases

  - name: A setting in the base is judged in both environments
    edit: {file: base/settings.env, field: QUEUE_CONSUMERS, to: 15}
    expect: pass
    rule: [settings, staging-is-open]
  - name: Dropping the claim from the build deletes it
    edit: {file: base/kustomization.yaml, field: "resources[1]", remove: true}
    expect: fail
    rule: keep-data
