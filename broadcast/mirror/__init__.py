"""An audience's view in another process: a correspondent puts it into dispatches, and a mirror folds them."""
