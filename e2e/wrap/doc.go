// Package wrap tests the command "roundseal wrap" before real servers: server-filesystem,
// server-everything, and one each on the Python SDK and on go-sdk.
//
// Most tests play one script twice, to the server directly and through wrap. What the
// client hears, and what the server gets, must be the same bytes in the same order.
// Only a line that holds a requestState is compared member by member.
//
// They need Unix, Node 22 with "npm ci" run in e2e/testdata/node, and a Python with the
// package mcp: python3, or the one that ROUNDSEAL_PYTHON names.
package wrap
