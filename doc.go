// Package roundseal protects the requestState that an MCP server hands to a
// client when it pauses a call. A paused call resumes only for the same caller,
// operation and arguments, with answers only to what was asked, in time, and once.
//
// # Protecting a server
//
// Make a [Guard], and give it to gosdk.Protect or mcpgo.NewServer:
//
//	guard, err := roundseal.NewGuard(roundseal.Config{})
//	// ...
//	gosdk.Protect(server, guard, nil)
//
// You call none of the guard's methods yourself. Handlers go on writing and
// reading plain RequestState, or use package ask. Package gate asks before every
// destructive tool, package approve asks on a web page where the client cannot,
// [Config.Audit] records each decision, and [Policy.KeepResult] answers the retry
// after a lost reply.
//
// # The codec alone
//
// [NewAEADCodec] needs only a provider from package keys or keyring. It seals a
// [State] into a token that a client can neither read nor change, and that opens
// only for the same caller and operation. Expiry and single use are then yours to check.
//
// # Replicas
//
// The zero [Config] serves one process: its key and its record of used tokens
// end with it. Replicas share keys (package keyring) and a claim store (the
// packages below replay). Whoever holds a key can forge any paused call, so
// keep keys as you would a database password.
//
// # Compatibility
//
// A program written against a release keeps working in every later one, and
// tokens, keyrings, claims and records that a release wrote open in every later one.
//
// # Writing an adapter
//
// An adapter joins a guard to an SDK, as gosdk and mcpgo do. Only for another SDK
// do you need the methods of [Guard], with [Round], [Pause], [Repeat] and [Records].
// Start at [Guard.Resume]. Your adapter gets tokens, single use and kept replies;
// packages ask, gate and approve work only under gosdk and mcpgo.
package roundseal
