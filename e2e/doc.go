// Package e2e holds the tests that need a real SDK, client or database. They
// stand apart so that their dependencies stay out of users' go.sum.
package e2e
