version: 1

tests:                                    # an edit goes to a values file, and is judged by what it renders
  - name: Production scales to four
    edit: {file: values/prod.yaml, field: replicas, to: 4}
    expect: pass
    rule: scale
  - name: A fifth pod would not fit the quota
    edit: {file: values/prod.yaml, field: replicas, to: 5}
    expect: fail
    rule: memory-quota
  - name: Staging has no quota
    edit: {file: values/staging.yaml, field: memory, to: 4Gi}
    expect: pass
    rule: memory

  - name: Production takes a minor release
    edit: {file: values/prod.yaml, field: image.tag, to: 3.2.0}
    expect: pass
    rule: minor-releases
  - name: The cache has a bound
    edit: {file: values/prod.yaml, field: cacheEntries, to: 200000}
    expect: fail
    rule: cache-size

  - name: A harmless-looking value makes the container privileged
    edit: {file: values/staging.yaml, field: debug, to: true}
    expect: fail
    rule: no-privilege
