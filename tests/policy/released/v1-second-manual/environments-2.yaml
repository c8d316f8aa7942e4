version: 1
environments:
  staging:
    flux:
      path: clusters/staging
      variables: {DOMAIN: example.com}     # these live outside git
      kube_version: "1.33"                 # what charts are told, as is api_versions
