package httpapi

// unserved stands in for the routes that have no handler yet.
type unserved struct{ StrictServerInterface }
