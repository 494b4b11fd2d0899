// Package browser tests approval pages in Chromium. It is a module of its own, so
// that its dependencies stay out of users' go.mod. It needs chromium on PATH, and
// "npm ci" in testdata for the accessibility check. The tests of approve/oidc also
// need Node 22, which runs the package oidc-provider from testdata/provider.mts.
//
// From the repository's root, the first command saves a picture of every state,
// and the second remakes docs/images/approval.png:
//
//	go -C e2e/browser test -shots /path/to/a/folder
//	go -C e2e/browser test -run GatedTransfer -readme
package browser
