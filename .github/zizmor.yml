rules:
  unpinned-uses:
    # The example workflows pin by tag, to stay readable. docs/action.md says how to pin by commit.
    ignore: [guard.yml, guard-with-reports.yml, recheck-on-review.yml, verify.yml]
    config:
      policies:
        "*": hash-pin
