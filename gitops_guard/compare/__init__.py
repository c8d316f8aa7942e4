"""Works out which environments a change affects, and which edit causes which effect."""
