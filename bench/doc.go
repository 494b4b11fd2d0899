// Package bench measures roundseal beside its alternatives. It is a module of
// its own, so that they stay out of users' go.sum. See docs/performance.md.
package bench
