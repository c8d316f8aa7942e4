"""`verify`: checks that a merged change has reached the cluster and stays there."""
