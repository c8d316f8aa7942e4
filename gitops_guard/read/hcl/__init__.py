"""HCL, the language of Terraform and OpenTofu. Only a policy with such a source loads these modules."""
