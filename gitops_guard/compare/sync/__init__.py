"""What a sync does with a change: a controller deletes, skips and refuses, besides applying a render."""
