// Package mixed tests a fleet in the middle of an upgrade: one replica of the last
// release and one of this checkout, which share a keyring and Redis.
package mixed
