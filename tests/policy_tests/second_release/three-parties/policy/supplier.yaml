# What the agent's supplier will not answer for, although the operator permits it.
version: 1
owner: "@example/agent-supplier"

forbid:
  - id: agent-keeps-off-payments
    resource: Deployment/payments
    author: "repair-agent[bot]"
    why: The support agreement does not cover the payment service.
  - id: agent-ships-no-images
    resource: Deployment/*
    operation: image
    author: "repair-agent[bot]"
    why: The agent tunes capacity; it does not choose releases.
