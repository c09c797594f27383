"""Why a line is as it is, what happened when, and the views that a replay rebuilds."""
