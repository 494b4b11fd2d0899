//go:build unix

// Command drill shows that a yes runs its call at most once, that a second yes after
// an unknown outcome does not pay twice, and that the client learns what became of
// its call, whatever breaks. Nor does a call run that was withdrawn, left out of a
// batch, or made after its grant was revoked. docs/drill.md has the results.
//
//	go run ./e2e/drill -flows 400              # as CI does; needs redis-server and PostgreSQL
//	go run ./e2e/drill -only redis-failover    # one run, with 10,000 flows
//
// If a check fails, it exits with an error and keeps its ledgers and logs.
//
// # The runs
//
// A flow is one transfer. Each run has three server processes on loopback, which
// share a watched keyring and a real store, with kept results, an audit and pages.
// After its questions, the handler notes in a ledger that it ran. It then pays, with
// a random receipt, unless its idempotency key has one.
//
//   - In redis (with appendfsync always) and postgres, replicas are killed in the
//     handler, before and after the payment. The store is frozen, killed and restarted.
//   - In redis-failover (Sentinel, and Options.Replicas of 1) and postgres-failover (a
//     synchronous standby), the store's replica lags by 200 ms, gets nothing for a
//     second, and takes over from the killed primary.
//   - Four controls each leave out a safeguard, and must show a double. They have no
//     withdrawals, grants or batches.
//
// Each store is run under both SDKs. Keys rotate, and nothing may fail for that.
//
// # The traffic
//
// Up to 24 flows or groups run at once. Each request and click goes to the next
// replica. The client resends after a broken connection, an internal error, or a
// reply that says to come back.
//
//   - The servers drop one reply in ten after the handler has run, unless it took 20 s.
//   - 12% of users withdraw: an open request, a yes, or a yes while its call comes for it.
//   - 4% tick two of three requests in the inbox, and give the third the other answer on its page.
//   - 4% give a grant. Two calls use it, one races its revocation, and one follows that.
//   - Of the rest, one in five answers on a page, and a quarter of the others get two
//     questions. One in ten says no.
//   - A quarter of the flows, with no grant, send their last request to all replicas at once.
//   - A user who is told of an unknown outcome or a failure checks nothing, and answers again.
//   - Twenty calls pause before each fault or rotation, and resume after all. Half the
//     calls after a withdrawal or revocation wait as long.
//
// # The checks
//
// No flow may pay twice, or run more often than it had a yes or a grant. Each must
// end in one of these ways:
//
//   - The client has a result, or a quote of it, with the receipt of the one payment.
//   - It was told that the call did not run. Its user said no or withdrew, and it did not run.
//   - It knows only that the call finished. That was paid, and a request met a fault or
//     took a second. A new link may then have no word of the earlier call, so the drill's
//     user checks the first page. One who confirmed instead would pay twice.
//   - It lost a reply, its question offers a grant, and it ran at most once. The client
//     does not resend: that would be a new use, and pay again.
//
// A request meets a fault if its replica is killed under it, or if it starts, ends or
// fails in a fault of the store. That lasts until every replica gives results and no
// call has failed for two seconds. All of this must hold too:
//
//   - Only a flow that met a fault is answered again, has an unknown outcome or gets an
//     error of the store. No token is rejected.
//   - Each unknown outcome that a client is told of is in the log, with the ids of its yeses.
//   - Each run has its own audited yes for each question, or a use whose GrantID is its
//     user's yes. A no has none, and none is audited twice.
//   - What was withdrawn never runs, and is audited as canceled. If the store or its
//     replica fails right after its claim, it may end as unknown.
//   - A revoked grant has no use. A batch answers no unticked request.
//   - Each last token is resent at the end, and gets the same reply or, after a fault, "unknown".
//   - While the store is frozen or dead, a transfer is turned away in time. A read-only
//     tool still runs and pauses.
package main
