"""Works out what a sync does with a change. A controller does not only apply: it also deletes, skips and refuses."""
