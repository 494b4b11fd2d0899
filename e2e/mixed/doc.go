// Package mixed tests a fleet in the middle of an upgrade: a replica of the last
// release and two of this checkout, which share a keyring and Redis.
package mixed
