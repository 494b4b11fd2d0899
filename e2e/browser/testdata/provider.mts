// A sign-in provider for the tests: oidc-provider with accounts and pages of its own.
//
//	node provider.mts ISSUER CLIENT_ID CLIENT_SECRET REDIRECT_URI
//
// It listens on loopback behind the test's https proxy, prints its address, and
// ends when its standard input does.

import { createHash, generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider, { errors } from "oidc-provider";

const [issuer, clientID, clientSecret, redirectURI] = process.argv.slice(2);

type Account = { uid?: string; groups: string[]; acr: string; amr: string[] };

const staff = { acr: "two-factors", amr: ["pwd", "otp"] };
const accounts = new Map<string, Account>([
  ["clerk", { ...staff, uid: "staff-1", groups: [] }],
  ["manager", { ...staff, uid: "staff-2", groups: ["approvers"] }],
  ["director", { ...staff, uid: "staff-3", groups: ["approvers"] }],
  ["guest", { acr: "password", amr: ["pwd"], groups: [] }],
]);

// page stands in for the package's own views, which load a font from the web.
const page = (title: string, body = "") =>
  `<!doctype html><html lang="en"><title>${title}</title><link rel="icon" href="data:,"><h1>${title}</h1>${body}</html>`;

const hour = 60 * 60;
const provider = new Provider(issuer, {
  clients: [{ client_id: clientID, client_secret: clientSecret, redirect_uris: [redirectURI], subject_type: "pairwise" }],
  subjectTypes: ["public", "pairwise"],
  pairwiseIdentifier: (_, account, client) => createHash("sha256").update(`${client.clientId} ${account}`).digest("hex"),
  acrValues: ["two-factors", "password"],
  claims: { openid: ["sub"], email: ["email", "email_verified"], profile: ["name"], staff: ["uid", "groups"], amr: null },
  findAccount(_, name) {
    const account = accounts.get(name);
    return account && {
      accountId: name,
      claims: () => ({ sub: name, name, email: `${name}@bank.example`, email_verified: true, uid: account.uid, groups: account.groups }),
    };
  },
  // The pages belong to the same company, so nobody is asked for consent.
  async loadExistingGrant({ oidc }) {
    const grant = new oidc.provider.Grant({ clientId: clientID, accountId: oidc.session?.accountId });
    grant.addOIDCScope([...oidc.requestParamScopes].join(" "));
    grant.addOIDCClaims([...oidc.requestParamClaims]);
    await grant.save();
    return grant;
  },
  interactions: { url: (_, { uid, params }) => `/sign-in/${uid}?${new URLSearchParams(JSON.parse(JSON.stringify(params)))}` },
  features: {
    devInteractions: { enabled: false },
    claimsParameter: { enabled: true },
    rpInitiatedLogout: {
      logoutSource(ctx, form) {
        ctx.body = page("Leave the provider?", `${form}<button form="op.logoutForm" name="logout" value="yes">Leave</button>`);
      },
      postLogoutSuccessSource(ctx) {
        ctx.body = page("You have left the provider");
      },
    },
  },
  renderError(ctx, { error }) {
    ctx.type = "html";
    ctx.body = page(`The provider says ${error}`);
  },
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  ttl: { AccessToken: hour, Grant: hour, IdToken: hour, Interaction: hour, Session: hour },
});
provider.proxy = true;
provider.on("server_error", (_, error) => console.error(error));

// signIn shows the form, and takes it. It asks for no password.
async function signIn(request: IncomingMessage, response: ServerResponse): Promise<void> {
  response.setHeader("Cache-Control", "no-store");
  try {
    await provider.interactionDetails(request, response);
  } catch (error) {
    if (!(error instanceof errors.SessionNotFound)) throw error;
    // Back has led to a finished form. Repeat its authorization request, as the browser
    // itself does with a provider whose form is at the authorization endpoint.
    response.writeHead(303, { Location: `/auth${new URL(request.url ?? "", issuer).search}` }).end();
    return;
  }
  if (request.method !== "POST") {
    response.setHeader("Content-Type", "text/html; charset=utf-8");
    response.end(page("Who are you?", `<form method="post"><label>Account <input name="account"></label>
      <button>Continue</button> <button name="cancel">Cancel</button></form>`));
    return;
  }
  const form = new URLSearchParams(await text(request));
  const accountId = form.get("account") ?? "";
  const account = form.has("cancel") ? undefined : accounts.get(accountId);
  const result = account ? { login: { accountId, acr: account.acr, amr: account.amr } } : { error: "access_denied" };
  await provider.interactionFinished(request, response, result, { mergeWithLastSubmission: false });
}

const protocol = provider.callback();
const server = createServer((request, response) => (request.url?.startsWith("/sign-in/") ? signIn : protocol)(request, response));
server.listen(0, "127.0.0.1", () => console.log(`listening at http://127.0.0.1:${(server.address() as AddressInfo).port}`));
process.stdin.on("end", () => process.exit()).resume();
