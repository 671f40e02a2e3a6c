"""Named, typed columns, from arrays, frames and cells of text."""
