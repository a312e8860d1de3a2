"""One reader per format. Each turns an `OpenFile` into `Document`s, without downloading or executing anything."""
